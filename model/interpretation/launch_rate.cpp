// Each launch against its roof.

#include "model/interpretation/interpretation.h"

#include <algorithm>

namespace ks {
namespace {

/// DRAM's counters do not see what the cache served. A cacheful, some 50 MB, passes in about this long.
constexpr double kCacheNs = 8000;
/// The best products keep the tensor cores active for this share of the time, and little issues instructions faster.
constexpr double kAttainableActivity = 0.9;
/// Under this percent of every peak, a kernel is waiting, and no rate binds it.
constexpr double kWaitingPercent = 25;

void takeSampled(const SampledWork::Launch& sampled, LaunchRate& rate) {
    if (rate.source >= WorkSource::Estimate) rate.neededBytes = rate.bytes;
    std::tie(rate.bytes, rate.source, rate.isBorrowed) =
        std::tuple(sampled[kDramBytes], WorkSource::Sampled, !sampled.isMeasured);
}

std::optional<double> computeNsOf(const LaunchRate& rate, Precision precision, const DevicePeaks& peaks,
                                  double durationNs) {
    std::optional<double> tflops = peaks.tflopsFor(precision);
    if (!rate.flops || !tflops) return std::nullopt;
    // Only tf32 can outrun the fp32 units.
    if (precision == Precision::Fp32 && *rate.flops / durationNs / 1e3 > *tflops)
        tflops = peaks.tflopsFor(Precision::Tf32);
    return tflops ? std::optional(*rate.flops / *tflops / 1e3) : std::nullopt;
}

/// How long its busiest pipe was active.
std::optional<double> activeNsOf(const SampledWork::Launch& sampled, double durationNs) {
    const std::optional<double> percent = std::max(sampled[kTensorPercent], sampled[kIssuePercent]);
    return percent ? std::optional(*percent / 100 * durationNs) : std::nullopt;
}

} // namespace

LaunchRate Interpretation::rateOf(const GpuEvent& gpu) const {
    const Trace& trace = *m_trace;
    const Credit& credit = creditOf(gpu);
    LaunchRate rate{.source = credit.source, .attached = m_attached ? m_attached->find(*this, gpu) : nullptr};
    if (credit.bytes >= 0) rate.bytes = static_cast<double>(credit.bytes);
    if (credit.flops >= 0) rate.flops = credit.flops;
    if (rate.attached != nullptr) {
        if (rate.attached->source > rate.source)
            std::tie(rate.bytes, rate.source) = std::pair(rate.attached->bytes, rate.attached->source);
        if (!rate.flops) rate.flops = rate.attached->flops;
    }
    const SampledWork::Launch sampled = m_sampled->of(trace.indexOf(gpu));
    const bool isSampled = sampled[kDramBytes] && rate.source != WorkSource::Copy && rate.source < WorkSource::Sampled;
    if (isSampled) takeSampled(sampled, rate);
    const auto durationNs = static_cast<double>(trace.events.durationNs[gpu.event]);
    if (!rate.bytes || durationNs == 0) return rate;

    const DevicePeaks& peaks = m_basis->peaks[gpu.device];
    const bool isModelled = rate.source == WorkSource::Estimate || rate.source == WorkSource::LowerBound;
    if (isModelled && peaks.gbps && *rate.bytes / durationNs > *peaks.gbps && m_work->works[credit.work].mayOverstate) {
        rate = {.flops = rate.flops, .attached = rate.attached}; // The launch disproves the model's assumption.
        return rate;
    }
    rate.gbps = *rate.bytes / durationNs;
    if (rate.source == WorkSource::LowerBound || !peaks.gbps) return rate;

    rate.memoryNs = *rate.bytes / *peaks.gbps;
    rate.computeNs = computeNsOf(rate, credit.precision, peaks, durationNs);
    const bool goesByActivity = isSampled && !rate.computeNs;
    if (goesByActivity) rate.computeNs = activeNsOf(sampled, durationNs);
    rate.percentOfPeak = 100 * std::max(*rate.memoryNs, rate.computeNs.value_or(0)) / durationNs;

    // Bytes alone say nothing of a kernel that computes, and a link binds what leaves the device.
    const bool isCopy = trace.events.role[gpu.event] == Role::Memcpy;
    if (!rate.computeNs && (rate.flops || categoryOf(gpu).computes)) return rate;
    if ((isCopy && gpu.route != CopyRoute::WithinDevice) ||
        (isSampled && (categoryOf(gpu).name == "communication" || categoryOf(gpu).name == "graph")))
        return rate;
    const double memoryNs = (isCopy ? 2 : 1) * *rate.memoryNs / kAttainableBandwidth;
    const double computeNs = rate.computeNs.value_or(0) / (goesByActivity ? kAttainableActivity : kAttainableCompute);
    const double leastNs = std::max({memoryNs, computeNs, kShortestKernelNs});
    const bool waits = leastNs == kShortestKernelNs || (goesByActivity && rate.percentOfPeak < kWaitingPercent);
    rate.bound = waits ? Bound::Latency : leastNs == computeNs ? Bound::Compute : Bound::Memory;
    rate.recoverableNs = std::max(0.0, durationNs - std::max(leastNs, isSampled ? memoryNs + kCacheNs : 0));
    return rate;
}

Metrics Interpretation::metricsOf(const GpuEvent& gpu) const {
    Metrics metrics = m_trace->metricsOf(gpu.event);
    const AttachedKernel* kernel = metrics.empty() && m_attached ? m_attached->find(*this, gpu) : nullptr;
    if (kernel != nullptr) metrics = kernel->metrics;
    const SampledWork::Launch sampled = m_sampled->of(m_trace->indexOf(gpu));
    for (MetricId id = 0; sampled.isMeasured && id < allMetrics().size(); ++id) {
        if (!sampled[id] || metrics.find(id) != nullptr) continue;
        metrics.set({id, allMetrics()[id].unit == Format::Bytes ? std::round(*sampled[id]) : *sampled[id],
                     MetricSource::Sampling});
    }
    return metrics;
}

} // namespace ks
