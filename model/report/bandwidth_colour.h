#pragma once

#include "model/report/palette.h"

#include <optional>

namespace ks {

enum class BandwidthScale {
    PercentOfPeak,
    InductorRule ///< Red or not, by fixed thresholds.
};

/// Inductor's rule, from the days of the A100: over 0.012 ms and under 650 GB/s.
constexpr bool isSlowByInductorRule(double durationNs, double gbps) { return durationNs > 12'000 && gbps < 650; }

/// Tuned kernels reach 70 to 90% of a data sheet's peak. Under half of that, a kernel could run twice as fast.
constexpr double kGoodPercent = 70, kPoorPercent = 35;

constexpr Grade gradeOf(double percentOfPeak) {
    return percentOfPeak >= kGoodPercent ? Grade::Good : percentOfPeak >= kPoorPercent ? Grade::Warning : Grade::Bad;
}

/// Grey where the bytes, or the peak that the scale needs, are unknown.
constexpr Grade gradeOf(BandwidthScale scale, double durationNs, std::optional<double> gbps,
                        std::optional<double> percentOfPeak) {
    if (scale == BandwidthScale::PercentOfPeak) return percentOfPeak ? gradeOf(*percentOfPeak) : Grade::NotBinding;
    if (!gbps) return Grade::NotBinding;
    return isSlowByInductorRule(durationNs, *gbps) ? Grade::Bad : Grade::Good;
}

/// A meter of the share of a peak. A limit that does not bind is grey.
inline CellStyle meterOf(std::optional<double> percent, bool binds = true) {
    if (!percent) return {};
    return {.barFraction = *percent / 100, .grade = binds ? gradeOf(*percent) : Grade::NotBinding};
}

} // namespace ks
