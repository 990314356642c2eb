#include "model/report/bandwidth_colour.h"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace ks {

std::uint32_t viridis(double fraction) {
    // Nine evenly spaced stops of the map by van der Walt and Smith (CC0).
    constexpr std::uint32_t kStops[] = {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                        0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
    const double position = (fraction > 0 ? std::min(fraction, 1.0) : 0) * (std::size(kStops) - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(position), std::size(kStops) - 2);
    std::uint32_t rgb = 0;
    for (const int shift : {16, 8, 0}) {
        const double channel = std::lerp(kStops[below] >> shift & 0xFF, kStops[below + 1] >> shift & 0xFF,
                                         position - static_cast<double>(below));
        rgb |= static_cast<std::uint32_t>(std::lround(channel)) << shift;
    }
    return rgb;
}

std::uint32_t bandwidthRgb(BandwidthScale scale, double durationNs, std::optional<double> gbps,
                           std::optional<double> percentOfPeak) {
    if (scale == BandwidthScale::PercentOfPeak) return percentOfPeak ? viridis(*percentOfPeak / 100) : kUnknownRgb;
    if (!gbps) return kUnknownRgb;
    return isSlowByInductorRule(durationNs, *gbps) ? kTroubleRgb : kPassRgb;
}

} // namespace ks
