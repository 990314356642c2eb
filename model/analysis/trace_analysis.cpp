#include "model/analysis/trace_analysis.h"

#include "model/core/parallel.h"

namespace ks {

TraceAnalysis analyse(const Interpretation& meaning, const Filter& filter, const Progress& progress) {
    TraceAnalysis analysis{meaning, filter};
    parallelFor(2, [&](std::size_t part) {
        if (part == 0) {
            analysis.steps = breakDownSteps(meaning, filter, progress);
            analysis.diagnosis = diagnose(meaning, filter, analysis.steps, progress);
        } else {
            analysis.kernels = rankKernels(meaning, filter, progress);
            analysis.summary = summarise(meaning, filter, progress);
            analysis.sampling = samplingCoverageOf(meaning, judgedPhase(meaning, filter));
        }
    });
    return analysis;
}

} // namespace ks
