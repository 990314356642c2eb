#pragma once

#include "model/analysis/durations.h"
#include "model/analysis/summary.h"

namespace ks {

struct KernelDetails {
    struct Shape : GpuTotal {
        Geometry geometry;
    };
    struct Launcher : GpuTotal {
        std::string name;
    };

    std::optional<Durations> durations; ///< Nothing if no launch passes the filter.
    std::vector<Shape> geometries;      ///< Most time first.
    std::vector<Launcher> launchers;    ///< Likewise.
};

KernelDetails describeKernel(const Interpretation& meaning, const Filter& filter, StringId name,
                             const Progress& progress = {});

/// "216 × 4", without trailing ones; a dash when unknown.
std::string formatExtents(const std::array<std::int32_t, 3>& extents);

} // namespace ks
