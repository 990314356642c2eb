#pragma once

#include "model/analysis/steps/step_breakdown.h"

namespace ks {

/// A step's period, or the time in the loop before one that is in no period.
struct StepWindow {
    std::size_t step = 0;
    TimeRange range;
    bool isListed = false;                      ///< It is a step that the filter chose.
    const Interruption* interruption = nullptr; ///< That it is part of, between two steps.
};

/// For each device that works, a split for each window. It also gives `result` the owners of the idle time and the
/// longest gaps. The windows are in order, and apart.
std::vector<std::vector<StepSplit>> sweepDevices(const Interpretation& meaning, std::optional<std::size_t> onlyDevice,
                                                 const std::vector<StepWindow>& windows, StepBreakdown& result,
                                                 const Progress& progress);

} // namespace ks
