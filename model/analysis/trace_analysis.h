#pragma once

#include "model/analysis/findings/findings.h"

namespace ks {

/// What the user says about a trace, beside its filter.
struct AnalysisSettings {
    UserPeaks peaks;
    std::optional<double> unprofiledNs; ///< A step's time without the profiler.
    std::shared_ptr<const AttachedWork> attached;
};

/// All that the summary, the Overview and the report show.
struct TraceAnalysis {
    RateBasis basis;
    Summary summary;
    StepBreakdown steps;
    std::vector<KernelRow> kernels;
    Diagnosis diagnosis;

    /// Unknown where the trace has no launches.
    CriticalEvents critical() const { return steps.hasLaunches ? steps.critical : CriticalEvents(); }
};

/// Throws Error for a bad devices.json.
TraceAnalysis analyse(const Trace& trace, const Filter& filter = {}, const AnalysisSettings& settings = {},
                      const Progress& progress = {});

} // namespace ks
