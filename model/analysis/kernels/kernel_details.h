#pragma once

#include "model/analysis/summary.h"
#include "model/core/statistics.h"

namespace ks {

struct Histogram {
    double first = 0;
    double binWidth = 1;
    std::vector<double> counts;
};

struct KernelDetails {
    struct Shape : GpuTotal {
        Geometry geometry;
    };
    struct Launcher : GpuTotal {
        std::string name;
    };

    std::optional<Distribution> durationsNs; ///< Nothing if no launch passes the filter.
    Histogram histogramNs;
    std::vector<Shape> geometries;   ///< Most time first.
    std::vector<Launcher> launchers; ///< Likewise.
};

KernelDetails describeKernel(const Interpretation& meaning, const Filter& filter, StringId name,
                             const Progress& progress = {});

/// "216 × 4", without trailing ones; a dash when unknown.
std::string formatExtents(const std::array<std::int32_t, 3>& extents);

} // namespace ks
