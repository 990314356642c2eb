#include "model/analysis/durations.h"

#include <algorithm>
#include <cmath>

namespace ks {

std::optional<Durations> describeDurations(std::vector<double> durationsNs) {
    if (durationsNs.empty()) return std::nullopt;
    std::ranges::sort(durationsNs);
    Durations result{describe(durationsNs), quantile(durationsNs, 0.99)};
    const double least = durationsNs.front(), most = durationsNs.back(),
                 count = static_cast<double>(durationsNs.size());
    const auto bins = static_cast<std::size_t>(least == most ? 5 : std::clamp(2 * std::sqrt(count), 5.0, 32.0));
    result.binWidth = least == most ? std::max(least * 0.02, 1.0) : (most - least) / static_cast<double>(bins);
    result.firstBin = least == most ? least - 2.5 * result.binWidth : least;
    result.counts.resize(bins);
    for (const double ns : durationsNs)
        ++result.counts[std::min(bins - 1, static_cast<std::size_t>((ns - result.firstBin) / result.binWidth))];
    return result;
}

} // namespace ks
