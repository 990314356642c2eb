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
/// Starting and ending explain no kernel that lasts longer than this. What else it waits for, its rates do not show.
constexpr double kLongestLatencyNs = 50'000;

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

bool wastesItsUnits(const Interpretation& meaning, const GpuEvent& gpu, const LaunchRate& rate) {
    const bool movesTooMuch = rate.neededBytes > 0 && rate.bytes > kExcessFactor * *rate.neededBytes;
    return movesTooMuch || meaning.workOf(gpu).hasDenseMask || meaning.multipliesInFp32(gpu) ||
           meaning.convolvesInFp32(gpu);
}

} // namespace

bool Interpretation::multipliesInFp32(const GpuEvent& gpu) const {
    return traitsOf(gpu).isPlainFp32 && categoryOf(gpu).name == "gemm";
}

bool Interpretation::convolvesInFp32(const GpuEvent& gpu) const {
    const Work& work = workOf(gpu);
    return (work.flops ? work.precision == Precision::Fp32 : traitsOf(gpu).saysFp32) &&
           categoryOf(gpu).name == "convolution";
}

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
    rate.workingNs = static_cast<double>(m_dependencies->workingRangeOf(trace, gpu).lengthNs());
    if (!rate.bytes || rate.workingNs == 0) return rate;

    const DevicePeaks& peaks = m_basis->peaks[gpu.device];
    // A kernel that could not have done its work in what is left ran beside the one before it, and did not wait.
    const auto wholeNs = static_cast<double>(trace.events.durationNs[gpu.event]);
    const auto fitsIn = [&](double ns) {
        return *rate.bytes / peaks.gbps.value_or(HUGE_VAL) <= ns &&
               computeNsOf(rate, credit.precision, peaks, ns) <= ns;
    };
    if (rate.workingNs < wholeNs && !fitsIn(rate.workingNs)) rate.workingNs = wholeNs;
    const double durationNs = rate.workingNs;
    const bool isModelled = rate.source == WorkSource::Estimate || rate.source == WorkSource::LowerBound;
    if (isModelled && peaks.gbps && *rate.bytes / durationNs > *peaks.gbps && m_work->works[credit.work].mayOverstate) {
        // The launch disproves the model's assumption.
        return {.flops = rate.flops, .workingNs = durationNs, .attached = rate.attached};
    }
    rate.gbps = *rate.bytes / durationNs;
    // A link binds what leaves the device, and its rate is unknown.
    const bool isCopy = trace.events.role[gpu.event] == Role::Memcpy;
    const bool leavesDevice = isCopy && gpu.route != CopyRoute::WithinDevice;
    if (rate.source == WorkSource::LowerBound || !peaks.gbps || leavesDevice) return rate;

    rate.memoryNs = *rate.bytes / *peaks.gbps;
    rate.computeNs = computeNsOf(rate, credit.precision, peaks, durationNs);
    // What a kernel that only moves data issues is the arithmetic of its addresses.
    const bool goesByActivity = isSampled && !rate.computeNs && !traitsOf(gpu).onlyMoves;
    if (goesByActivity) rate.computeNs = activeNsOf(sampled, durationNs);
    rate.percentOfPeak = 100 * std::max(*rate.memoryNs, rate.computeNs.value_or(0)) / durationNs;
    const bool onlyIssues =
        goesByActivity && rate.computeNs > rate.memoryNs && sampled[kIssuePercent] > sampled[kTensorPercent];
    rate.isWasteful = onlyIssues || wastesItsUnits(*this, gpu, rate);

    // Bytes alone say nothing of a kernel that computes.
    if (!rate.computeNs && (rate.flops || categoryOf(gpu).computes)) return rate;
    if (isSampled && (categoryOf(gpu).name == "communication" || categoryOf(gpu).name == "graph")) return rate;
    const double memoryNs = (isCopy ? 2 : 1) * *rate.memoryNs / kAttainableBandwidth;
    const double computeNs = rate.computeNs.value_or(0) / (goesByActivity ? kAttainableActivity : kAttainableCompute);
    const double leastNs = std::max({memoryNs, computeNs, kShortestKernelNs});
    const bool waits = leastNs == kShortestKernelNs || (goesByActivity && rate.percentOfPeak < kWaitingPercent);
    if (waits)
        rate.bound = durationNs < kLongestLatencyNs ? Bound::Latency : Bound::Unknown;
    else
        rate.bound = leastNs == computeNs ? Bound::Compute : Bound::Memory;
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
