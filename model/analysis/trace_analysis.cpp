#include "model/analysis/trace_analysis.h"

#include "model/core/parallel.h"

namespace ks {

TraceAnalysis analyse(const Interpretation& meaning, const Filter& filter, const Progress& progress) {
    TraceAnalysis analysis{meaning, filter};
    const auto judgeSteps = [&] {
        analysis.steps = breakDownSteps(meaning, filter, progress);
        analysis.diagnosis = diagnose(meaning, filter, analysis.steps, progress);
    };
    const auto totalKernels = [&] {
        analysis.kernels = rankKernels(meaning, filter, progress);
        analysis.summary = summarise(meaning, filter, progress);
        analysis.sampling = samplingCoverageOf(meaning, judgedPhase(meaning, filter));
    };
    sideBySide(judgeSteps, totalKernels);
    return analysis;
}

} // namespace ks
