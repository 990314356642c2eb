#include "model/analysis/kernels/kernel_details.h"

#include <algorithm>
#include <cmath>

namespace ks {
namespace {

/// `values` must not be empty.
Histogram histogramOf(const std::vector<double>& values) {
    const auto [least, most] = std::ranges::minmax(values);
    const auto bins =
        static_cast<std::size_t>(std::clamp(2 * std::sqrt(static_cast<double>(values.size())), 5.0, 32.0));
    if (least == most) {
        const double width = std::max(least * 0.02, 1.0);
        return {least - 2.5 * width, width, {0, 0, static_cast<double>(values.size()), 0, 0}};
    }
    Histogram histogram{least, (most - least) / static_cast<double>(bins), std::vector<double>(bins)};
    for (const double value : values)
        ++histogram.counts[std::min(bins - 1, static_cast<std::size_t>((value - least) / histogram.binWidth))];
    return histogram;
}

} // namespace

KernelDetails describeKernel(const Interpretation& meaning, const Filter& filter, StringId name,
                             const Progress& progress) {
    const Trace& trace = meaning.trace();
    std::vector<double> durationsNs;
    std::map<Geometry, GpuTotal> byGeometry;
    std::map<std::string_view, GpuTotal> byLauncher;
    forEachGpuEvent(meaning, filter, progress, [&](const GpuEvent& gpu) {
        if (trace.events.name[gpu.event] != name) return;
        const std::int64_t durationNs = trace.events.durationNs[gpu.event];
        durationsNs.push_back(static_cast<double>(durationNs));
        if (gpu.geometry != 0) byGeometry[trace.geometries[gpu.geometry]].add(durationNs);
        if (const auto launcher = meaning.siteOf(gpu).operatorName(); !launcher.empty())
            byLauncher[launcher].add(durationNs);
    });
    if (durationsNs.empty()) return {};
    KernelDetails details{describe(durationsNs), histogramOf(durationsNs)};
    for (const auto& [geometry, total] : byGeometry) details.geometries.push_back({total, geometry});
    for (const auto& [launcher, total] : byLauncher) details.launchers.push_back({total, std::string(launcher)});
    std::ranges::stable_sort(details.geometries, std::greater(), &GpuTotal::timeNs);
    std::ranges::stable_sort(details.launchers, std::greater(), &GpuTotal::timeNs);
    return details;
}

std::string formatExtents(const std::array<std::int32_t, 3>& extents) {
    if (extents[0] == 0) return "–";
    if (extents[2] > 1) return fmt::format("{} × {} × {}", extents[0], extents[1], extents[2]);
    return extents[1] > 1 ? fmt::format("{} × {}", extents[0], extents[1]) : std::to_string(extents[0]);
}

} // namespace ks
