#pragma once

#include "model/interpretation/rate_basis.h"
#include "model/report/palette.h"

#include <optional>

namespace ks {

enum class BandwidthScale {
    PercentOfPeak,
    InductorRule ///< Red or not, by fixed thresholds.
};

/// Inductor's rule, from the days of the A100: over 0.012 ms and under 650 GB/s.
constexpr bool isSlowByInductorRule(double durationNs, double gbps) { return durationNs > 12'000 && gbps < 650; }

/// A wasteful kernel is never green, however near its peak.
constexpr Grade gradeOf(double percentOfPeak, bool isWasteful = false) {
    if (percentOfPeak >= kGoodPercent && !isWasteful) return Grade::Good;
    return percentOfPeak >= kPoorPercent ? Grade::Warning : Grade::Bad;
}

/// Grey where the bytes, or the peak that the scale needs, are unknown.
constexpr Grade gradeOf(BandwidthScale scale, double durationNs, std::optional<double> gbps,
                        std::optional<double> percentOfPeak, bool isWasteful = false) {
    if (scale == BandwidthScale::PercentOfPeak)
        return percentOfPeak ? gradeOf(*percentOfPeak, isWasteful) : Grade::NotBinding;
    if (!gbps) return Grade::NotBinding;
    return isSlowByInductorRule(durationNs, *gbps) ? Grade::Bad : Grade::Good;
}

/// A meter of the share of a peak. A limit that does not bind is grey.
inline CellStyle meterOf(std::optional<double> percent, bool binds = true, bool isWasteful = false) {
    if (!percent) return {};
    return {.barFraction = *percent / 100, .grade = binds ? gradeOf(*percent, isWasteful) : Grade::NotBinding};
}

} // namespace ks
