#include "widgets/pages/trace/prediction_bar.h"

#include "model/core/text/text.h"
#include "model/qt/strings.h"
#include "model/report/replay_report.h"
#include "widgets/common/controls.h"

namespace ks {

PredictionBar::PredictionBar(TraceDocument& document, const std::function<void()>& showOnTimeline)
    : Banner(Kind::News) {
    named(this, "Prediction");
    addButton("Show the predicted step", showOnTimeline);
    onDismissed = [&document] { document.clearTrials(); };
    connect(&document, &TraceDocument::outlookChanged, this, [this, &document] {
        const Outlook& outlook = *document.outlook();
        if (!outlook.hasChanges) return setMessage({});
        setMessage(
            qs(fmt::format("With {}: {} {} {}", counted(document.trials().size(), "change"),
                           describePrediction(outlook.changed),
                           outlook.changed.predictedNs ? describeFit(outlook.changed) : "", outlook.changed.caveat))
                .simplified());
    });
}

} // namespace ks
