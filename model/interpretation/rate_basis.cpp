#include "model/interpretation/rate_basis.h"

#include "model/core/text.h"
#include "model/core/units.h"

#include <algorithm>
#include <map>
#include <set>

namespace ks {

RateBasis RateBasis::of(const Trace& trace, UserPeaks user, std::shared_ptr<const AttachedWork> attached) {
    RateBasis basis{.attached = std::move(attached)};
    std::set<std::string> sources;
    std::map<std::string, DevicePeaks> known;
    for (const Device& device : trace.devices) {
        if (!known.contains(device.name)) known[device.name] = findDevicePeaks(device.name).value_or(DevicePeaks());
        DevicePeaks& peaks = basis.peaks.emplace_back(known[device.name]);
        std::optional<double>& half = peaks.tflops[static_cast<std::size_t>(Precision::Half)];
        if (user.gbps) peaks.gbps = user.gbps;
        if (user.tflops) half = user.tflops;
        const bool usesSheet = !user.gbps || (half && !user.tflops);
        const std::string origin = !usesSheet    ? "set by you"
                                   : user.gbps   ? "GB/s set by you; " + peaks.name + " data sheet"
                                   : user.tflops ? "TFLOP/s set by you; " + peaks.name + " data sheet"
                                                 : peaks.name + " data sheet";
        if (peaks.gbps)
            sources.insert(fmt::format("{} GB/s{} ({})", formatNumber(*peaks.gbps),
                                       half ? fmt::format(", {} TFLOP/s in 16 bits", formatNumber(*half)) : "",
                                       origin));
        else
            sources.insert(device.name.empty() ? "unknown: the trace does not name its device"
                                               : "unknown for " + device.name);
    }
    basis.source = joined({sources.begin(), sources.end()}, "; ");
    return basis;
}

bool RateBasis::lacksPeaks() const {
    return std::ranges::any_of(peaks, [](const DevicePeaks& device) { return !device.gbps; });
}

const char* nameOf(Bound bound) {
    constexpr const char* kNames[] = {"", "memory", "compute", "latency"};
    return kNames[static_cast<std::size_t>(bound)];
}

const char* nameOf(WorkSource source) {
    constexpr const char* kNames[] = {"", "lower_bound", "estimate", "copy", "kernel_num_gb", "workload", "counters"};
    return kNames[static_cast<std::size_t>(source)];
}

LaunchRate rateOf(const Trace& trace, const GpuEvent& gpu, const RateBasis& basis) {
    LaunchRate rate{.source = gpu.source, .attached = basis.attached ? basis.attached->find(trace, gpu) : nullptr};
    if (gpu.bytes >= 0) rate.bytes = static_cast<double>(gpu.bytes);
    if (gpu.flops >= 0) rate.flops = gpu.flops;
    if (rate.attached != nullptr) {
        if (rate.attached->source > rate.source)
            std::tie(rate.bytes, rate.source) = std::pair(rate.attached->bytes, rate.attached->source);
        if (!rate.flops) rate.flops = rate.attached->flops;
    }
    const auto durationNs = static_cast<double>(trace.events.durationNs[gpu.event]);
    if (!rate.bytes || durationNs == 0) return rate;
    rate.gbps = *rate.bytes / durationNs;
    const DevicePeaks& peaks = basis.peaks[gpu.device];
    if (rate.source == WorkSource::LowerBound || !peaks.gbps) return rate;

    rate.memoryNs = *rate.bytes / *peaks.gbps;
    const std::optional<double> tflops = peaks.tflopsFor(gpu.precision);
    if (rate.flops && tflops) rate.computeNs = *rate.flops / *tflops / 1e3;
    rate.percentOfPeak = 100 * std::max(*rate.memoryNs, rate.computeNs.value_or(0)) / durationNs;

    // Bytes alone say nothing of a kernel that computes, and a link binds a copy that leaves the device.
    const bool isCopy = trace.events.role[gpu.event] == Role::Memcpy;
    if (!rate.computeNs && (rate.flops || trace.categories[gpu.category].computes)) return rate;
    if (isCopy && !contains(trace.nameOf(gpu.event), "DtoD")) return rate;
    const double memoryNs = (isCopy ? 2 : 1) * *rate.memoryNs / kAttainableBandwidth;
    const double computeNs = rate.computeNs.value_or(0) / kAttainableCompute;
    const double leastNs = std::max({memoryNs, computeNs, kShortestKernelNs});
    rate.bound = leastNs == kShortestKernelNs ? Bound::Latency : leastNs == computeNs ? Bound::Compute : Bound::Memory;
    rate.recoverableNs = std::max(0.0, durationNs - leastNs);
    return rate;
}

} // namespace ks
