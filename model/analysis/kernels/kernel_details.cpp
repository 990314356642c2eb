#include "model/analysis/kernels/kernel_details.h"

#include <algorithm>
#include <cmath>

namespace ks {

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
    KernelDetails details{describeDurations(std::move(durationsNs))};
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
