#pragma once

#include "model/analysis/diff/trace_diff.h"
#include "model/qt/trace_document.h"

#include <QWidget>

class QComboBox;

namespace ks {

class TimelineView;

struct LoadedDiff {
    LoadedTrace before, after;
    std::shared_ptr<const TraceDiff> diff;
};

/// What changed between two traces: a waterfall, the kernels, and both timelines aligned on a step.
class DiffView : public QWidget {
public:
    explicit DiffView(LoadedDiff loaded);
    ~DiffView() override;

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Side {
        std::unique_ptr<TraceDocument> document;
        TimelineView* view = nullptr;
        QComboBox* step = nullptr;
        TimeRange shown;
        TimeRange stepRange() const;
    };
    QWidget* makeChanges();
    QWidget* makeTimeline(Side& side, const QString& name, const StepProfile& profile);
    void align();

    std::shared_ptr<const TraceDiff> m_diff;
    std::array<Side, 2> m_sides;
};

} // namespace ks
