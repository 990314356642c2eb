#pragma once

#include "model/core/metrics.h"
#include "model/kernel/kernel_profile.h"
#include "model/trace/device.h"
#include "model/trace/events.h"

#include <string>

namespace ks {

/// One launch that Nsight Compute measured.
struct CountedLaunch {
    std::string name;
    Geometry geometry;
    int device = 0;
    std::optional<double> durationNs;
    Metrics metrics;
};

struct CountedLaunches {
    std::string source;
    std::string deviceName; ///< May be empty.
    Hardware hardware;
    std::vector<CountedLaunch> launches;

    // Only a report has these.
    std::vector<KernelProfile> profiles;
    std::map<std::string, std::string> files; ///< The bytes of its source files, by path.
    std::string damage;                       ///< A sentence; empty if it is whole.
};

/// What a launch's geometry says.
inline LaunchFacts launchFactsOf(const Geometry& geometry) {
    const auto product = [](const auto& extents) { return std::min(1e15, 1.0 * extents[0] * extents[1] * extents[2]); };
    return {.blocks = static_cast<std::int64_t>(product(geometry.grid)),
            .threads = static_cast<int>(std::min(1e6, product(geometry.block))),
            .registers = std::max(0, geometry.registers),
            .sharedBytes = geometry.sharedBytes};
}

} // namespace ks
