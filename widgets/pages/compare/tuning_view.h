#pragma once

#include "model/analysis/optimize/tuning_result.h"
#include "model/qt/job.h"

#include <QWidget>

namespace ks {

class DuelView;
class SpaceCharts;

/// What `optimize` gained: the step, each kernel's winner beside the config in use, and that kernel's other configs.
class TuningView : public QWidget {
public:
    explicit TuningView(std::shared_ptr<const TuningResult> result);

    std::function<void()> onSearchRequested, onDiffRequested;

private:
    QLayout* makeButtons();
    void showCase(std::size_t index);

    std::shared_ptr<const TuningResult> m_result;
    SpaceCharts* m_charts = nullptr;
    DuelView* m_duel = nullptr;
    Job m_building;
};

} // namespace ks
