#pragma once

#include "model/analysis/findings/findings.h"
#include "model/analysis/kernels/kernel_ranking.h"
#include "model/analysis/kernels/sampling_coverage.h"

namespace ks {

/// All that the summary, the Overview and the report show.
struct TraceAnalysis {
    Interpretation meaning;
    Filter filter;
    Summary summary;
    StepBreakdown steps;
    std::vector<KernelRow> kernels;
    Diagnosis diagnosis;
    std::optional<SamplingCoverage> sampling;
    /// Of GPU time, what no step launched. Loading weights and autotuning can outweigh the whole loop.
    double shareOutsideSteps = 0;

    const Trace& trace() const { return meaning.trace(); }
};

TraceAnalysis analyse(const Interpretation& meaning, const Filter& filter = {}, const Progress& progress = {});

} // namespace ks
