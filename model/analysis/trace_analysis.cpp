#include "model/analysis/trace_analysis.h"

#include "model/core/parallel.h"

namespace ks {
namespace {

double shareOutsideSteps(const TraceAnalysis& analysis) {
    const Filter& filter = analysis.filter;
    if (filter.phase || filter.step || filter.range || !analysis.meaning.hasSteps()) return 0;
    double allNs = 0, insideNs = 0;
    for (const GpuEvent& gpu : analysis.trace().gpuEvents)
        allNs += static_cast<double>(analysis.trace().events.durationNs[gpu.event]);
    for (const Step& step : analysis.meaning.steps()) insideNs += static_cast<double>(step.gpuTimeNs);
    return insideNs > 0 ? 1 - insideNs / allNs : 0;
}

} // namespace

TraceAnalysis analyse(const Interpretation& meaning, const Filter& filter, const Progress& progress) {
    TraceAnalysis analysis{meaning, filter};
    KernelFaults faults;
    const auto total = [&] {
        analysis.summary = summarise(meaning, filter, progress);
        analysis.sampling = samplingCoverageOf(meaning, judgedPhase(meaning, filter));
        analysis.shareOutsideSteps = shareOutsideSteps(analysis);
    };
    // The longest come first, but for the ranking, whose replays any thread that is free can share.
    sideBySide([&] { analysis.steps = breakDownSteps(meaning, filter, progress); },
               [&] { faults = findKernelFaults(meaning, filter, progress); },
               [&] { analysis.kernels = rankKernels(meaning, filter, progress); }, total);
    analysis.diagnosis = diagnose(meaning, filter, analysis.steps, faults);
    return analysis;
}

} // namespace ks
