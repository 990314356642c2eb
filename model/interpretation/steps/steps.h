#pragma once

#include "model/core/progress.h"
#include "model/trace/trace.h"

namespace ks {

constexpr std::int32_t kOutsideSteps = -1;

/// One pass of the program's loop.
struct Step {
    std::string name;
    TimeRange range; ///< On the host.
};

/// What makes a step.
struct StepRule {
    /// Each host range whose name this expression is found in; where it is empty, the profiler's own markers.
    std::string ranges;

    bool operator==(const StepRule&) const = default;
};

struct Steps {
    std::vector<Step> all; ///< By start. Where the rule finds none there is one, which covers the trace.
    bool areFound = false;
    std::vector<std::int32_t> ofGpuEvent; ///< The step that launched it.
};

/// Throws Error for a bad expression.
Steps findSteps(const Trace& trace, const StepRule& rule, const Progress& progress);

} // namespace ks
