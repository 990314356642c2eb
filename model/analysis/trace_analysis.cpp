#include "model/analysis/trace_analysis.h"

#include "model/core/parallel.h"

namespace ks {

TraceAnalysis analyse(const Interpretation& meaning, const Filter& filter, const Progress& progress) {
    TraceAnalysis analysis{meaning, filter};
    parallelFor(2, [&](std::size_t part) {
        if (part == 0)
            analysis.steps = breakDownSteps(meaning, filter, progress);
        else
            analysis.summary = summarise(meaning, filter, progress);
    });
    // Without the profiler, a GPU that is busy for most of the step is its limit.
    const double busyShare = analysis.steps.mean.busyNs() / meaning.assumptions().unprofiledNs.value_or(HUGE_VAL);
    const bool alwaysBusy = busyShare >= 0.7 && busyShare <= 1.25;
    if (alwaysBusy) analysis.steps.critical.assign(meaning.trace().gpuEvents.size(), true);
    parallelFor(2, [&](std::size_t part) {
        if (part == 0)
            analysis.kernels = rankKernels(meaning, filter, progress, analysis.critical());
        else
            analysis.diagnosis = diagnose(meaning, filter, analysis.steps, progress);
    });
    return analysis;
}

} // namespace ks
