#pragma once

#include <cstdint>
#include <optional>

namespace ks {

constexpr std::uint32_t kUnknownRgb = 0x9a9da3;
constexpr std::uint32_t kTroubleRgb = 0xd6392f;
constexpr std::uint32_t kPassRgb = 0x4f8fc0;

/// Viridis, whose brightness rises steadily, so that it reads with any kind of colour blindness.
std::uint32_t viridis(double fraction);

/// Whether black reads better on this colour than white.
constexpr bool isBright(std::uint32_t rgb) {
    return 299 * (rgb >> 16 & 0xFF) + 587 * (rgb >> 8 & 0xFF) + 114 * (rgb & 0xFF) > 140'000;
}

enum class BandwidthScale {
    PercentOfPeak,
    InductorRule ///< Red or not, by fixed thresholds.
};

/// Inductor's rule, from the days of the A100: over 0.012 ms and under 650 GB/s.
constexpr bool isSlowByInductorRule(double durationNs, double gbps) { return durationNs > 12'000 && gbps < 650; }

/// Grey where the bytes, or the peak that the scale needs, are unknown.
std::uint32_t bandwidthRgb(BandwidthScale scale, double durationNs, std::optional<double> gbps,
                           std::optional<double> percentOfPeak);

} // namespace ks
