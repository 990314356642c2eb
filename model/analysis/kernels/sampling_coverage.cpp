#include "model/analysis/kernels/sampling_coverage.h"

#include "model/analysis/summary.h"

#include <algorithm>

namespace ks {

std::optional<SamplingCoverage> samplingCoverageOf(const Interpretation& meaning, Phase phase) {
    if (meaning.sampled().empty()) return std::nullopt;
    const Trace& trace = meaning.trace();
    std::vector<std::int64_t> byStepNs(meaning.steps().size());
    std::int64_t allNs = 0, measuredNs = 0, judgedNs = 0;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (!isInPhase(meaning, gpu, phase)) continue;
        const std::int64_t ns = trace.events.durationNs[gpu.event];
        const SampledWork::Launch sampled = meaning.sampled().of(trace.indexOf(gpu));
        allNs += ns;
        if (sampled[kDramBytes]) judgedNs += ns;
        if (!sampled[kDramBytes] || !sampled.isMeasured) continue;
        measuredNs += ns;
        byStepNs[meaning.stepOf(gpu)] += ns;
    }
    SamplingCoverage coverage{.percent = percentOf(measuredNs, allNs), .judgedPercent = percentOf(judgedNs, allNs)};
    for (std::size_t i = 0; i < byStepNs.size(); ++i) {
        const double percent = percentOf(byStepNs[i], meaning.steps()[i].gpuTimeNs);
        if (percent > coverage.bestStepPercent)
            std::tie(coverage.bestStepPercent, coverage.bestStep) = std::tie(percent, meaning.steps()[i].name);
    }
    return coverage;
}

} // namespace ks
