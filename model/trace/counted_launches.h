#pragma once

#include "model/core/metrics.h"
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
};

} // namespace ks
