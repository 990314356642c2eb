#pragma once

#include "model/analysis/findings/findings.h"

namespace ks {

/// All that the summary, the Overview and the report show.
struct TraceAnalysis {
    Interpretation meaning;
    Filter filter;
    Summary summary;
    StepBreakdown steps;
    std::vector<KernelRow> kernels;
    Diagnosis diagnosis;

    const Trace& trace() const { return meaning.trace(); }
    /// Unknown where the trace has no launches.
    CriticalEvents critical() const { return trace().hasLaunches ? steps.critical : CriticalEvents(); }
};

TraceAnalysis analyse(const Interpretation& meaning, const Filter& filter = {}, const Progress& progress = {});

} // namespace ks
