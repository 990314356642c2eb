#include "model/report/waterfall.h"

#include "model/core/units.h"

namespace ks {

std::vector<WaterfallBar> waterfallBars(const TraceDiff& diff) {
    constexpr std::uint32_t kTotalRgb = 0x8b929c, kSlowerRgb = 0xd55e00, kFasterRgb = 0x009e73;
    double totalNs = diff.wall.beforeNs;
    std::vector<WaterfallBar> bars{{"Before", formatTime(totalNs), 0, totalNs, kTotalRgb}};
    for (const TraceDiff::Term& term : diff.waterfall) {
        const double fromNs = std::exchange(totalNs, totalNs + term.deltaNs);
        if (std::abs(term.deltaNs) < 0.5) continue;
        bars.push_back({term.label, (term.deltaNs > 0 ? "+" : "−") + formatTime(std::abs(term.deltaNs)),
                        std::min(fromNs, totalNs), std::max(fromNs, totalNs),
                        term.deltaNs > 0 ? kSlowerRgb : kFasterRgb});
    }
    bars.push_back({"After", formatTime(diff.wall.afterNs), 0, diff.wall.afterNs, kTotalRgb});
    return bars;
}

} // namespace ks
