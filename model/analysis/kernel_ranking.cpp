#include "model/analysis/kernel_ranking.h"

#include "model/analysis/short_name.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "model/trace/device_peaks.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace ks {
namespace {

struct Accumulator {
    KernelRow row;
    std::map<CategoryId, std::int64_t> timeByCategory;
    std::optional<double> bytesAtPeak = 0; ///< What the launches could have moved; unknown if any device's peak is.
};

void addLaunch(Accumulator& totals, const Trace& trace, const GpuEvent& gpu, const PeakRates& peaks) {
    KernelRow& row = totals.row;
    const std::int64_t durationNs = trace.events.durationNs[gpu.event];
    if (row.count == 0 || durationNs > row.longestNs) row.longestEvent = gpu.event;
    row.add(durationNs);
    row.shortestNs = std::min(row.shortestNs, durationNs);
    row.longestNs = std::max(row.longestNs, durationNs);
    totals.timeByCategory[gpu.category] += durationNs;
    if (gpu.flops >= 0) row.flops = row.flops.value_or(0) + gpu.flops;
    if (gpu.bytes < 0) return;
    row.withBytes.add(durationNs);
    row.bytes = row.bytes.value_or(0) + static_cast<double>(gpu.bytes);
    if (row.bytesSource.empty())
        row.bytesSource = trace.events.role[gpu.event] == Role::Kernel ? "kernel_num_gb" : "copy";
    if (!peaks.gbps[gpu.device]) totals.bytesAtPeak.reset();
    if (totals.bytesAtPeak) *totals.bytesAtPeak += *peaks.gbps[gpu.device] * static_cast<double>(durationNs);
}

void sortByTime(std::vector<KernelRow>& rows) {
    std::ranges::sort(rows, [](const KernelRow& a, const KernelRow& b) {
        return std::tie(b.timeNs, a.name) < std::tie(a.timeNs, b.name);
    });
}

} // namespace

PeakRates PeakRates::of(const Trace& trace, std::optional<double> userGbps) {
    PeakRates peaks;
    std::set<std::string> sources;
    std::map<std::string, std::optional<DevicePeaks>> known;
    for (const Device& device : trace.devices) {
        if (!userGbps && !known.contains(device.name)) known[device.name] = findDevicePeaks(device.name);
        const auto gbps = userGbps ? userGbps : known[device.name].value_or(DevicePeaks()).gbps;
        peaks.gbps.push_back(gbps);
        if (gbps)
            sources.insert(fmt::format("{} GB/s ({})", formatNumber(*gbps),
                                       userGbps ? "set by you" : known[device.name]->name + " data sheet"));
        else
            sources.insert(device.name.empty() ? "unknown: the trace does not name its device"
                                               : fmt::format("unknown for {}", device.name));
    }
    peaks.source = joined({sources.begin(), sources.end()}, "; ");
    return peaks;
}

std::vector<KernelRow> rankKernels(const Trace& trace, const Filter& filter, const PeakRates& peaks,
                                   const Progress& progress) {
    std::unordered_map<StringId, Accumulator> byName;
    std::int64_t totalNs = 0;
    forEachGpuEvent(trace, filter, progress, [&](const GpuEvent& gpu) {
        addLaunch(byName[trace.events.name[gpu.event]], trace, gpu, peaks);
        totalNs += trace.events.durationNs[gpu.event];
    });
    std::vector<KernelRow> rows;
    rows.reserve(byName.size());
    for (auto& [name, totals] : byName) {
        progress.checkCancel();
        KernelRow& row = rows.emplace_back(std::move(totals.row));
        row.nameId = name;
        row.name = trace.strings[name];
        row.shortName = shortName(row.name);
        row.categoryId =
            std::ranges::max_element(totals.timeByCategory, {}, [](const auto& entry) { return entry.second; })->first;
        row.category = trace.categories[row.categoryId];
        row.percent = percentOf(row.timeNs, totalNs);
        if (!row.bytes || row.withBytes.timeNs == 0) continue;
        row.gbps = *row.bytes / static_cast<double>(row.withBytes.timeNs);
        if (totals.bytesAtPeak) row.percentOfPeak = 100 * *row.bytes / *totals.bytesAtPeak;
    }
    sortByTime(rows);
    return rows;
}

std::string explainBandwidth(const KernelRow& kernel, const PeakRates& peaks) {
    if (!kernel.bytes) return "The trace does not say how many bytes this kernel moves.";
    std::string text = fmt::format("{} in {}, from {}", formatBytes(*kernel.bytes),
                                   formatTime(static_cast<double>(kernel.withBytes.timeNs)),
                                   kernel.bytesSource == "copy" ? "the sizes in the file" : "the file's kernel_num_gb");
    if (kernel.withBytes.count < kernel.count)
        text += fmt::format(", for {} of its {}", kernel.withBytes.count, counted(kernel.count, "launch"));
    text += fmt::format(". Peak: {}.", peaks.source);
    if (contains(kernel.name, "HtoD") || contains(kernel.name, "DtoH"))
        text += " A copy to or from the host is limited by the link, far below that peak.";
    if (contains(kernel.name, "DtoD"))
        text += " A copy within the device reads and writes each byte, so half the peak is its limit.";
    if (kernel.percentOfPeak > 100)
        text += " Above the peak, so its data was in the cache, or its bytes are overstated.";
    return text;
}

std::vector<KernelRow> totalsByCategory(const std::vector<KernelRow>& kernels) {
    std::vector<KernelRow> rows;
    for (const KernelRow& kernel : kernels) {
        auto row = std::ranges::find(rows, kernel.categoryId, &KernelRow::categoryId);
        if (row == rows.end()) {
            row = rows.insert(row, {.name = kernel.category.label,
                                    .shortName = kernel.category.label,
                                    .categoryId = kernel.categoryId,
                                    .category = kernel.category});
        }
        row->count += kernel.count;
        row->timeNs += kernel.timeNs;
        row->percent += kernel.percent;
    }
    sortByTime(rows);
    return rows;
}

} // namespace ks
