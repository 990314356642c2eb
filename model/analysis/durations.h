#pragma once

#include "model/core/statistics.h"

#include <optional>
#include <vector>

namespace ks {

/// How long the instances of one kernel or slice took, in nanoseconds.
struct Durations {
    Distribution spread;
    double p99 = 0;
    double firstBin = 0, binWidth = 1;
    std::vector<double> counts; ///< Of each bin.
};

/// Nothing where there are none.
std::optional<Durations> describeDurations(std::vector<double> durationsNs);

} // namespace ks
