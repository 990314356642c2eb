#pragma once

#include "model/qt/trace_document.h"
#include "widgets/common/messages.h"

namespace ks {

/// What the changes that are being tried would make of the step. It is hidden while there are none.
class PredictionBar : public Banner {
public:
    PredictionBar(TraceDocument& document, const std::function<void()>& showOnTimeline);
};

} // namespace ks
