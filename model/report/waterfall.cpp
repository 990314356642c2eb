#include "model/report/waterfall.h"

#include "model/core/text/units.h"
#include "model/report/palette.h"

namespace ks {

std::vector<WaterfallBar> waterfallBars(const TraceDiff& diff) {
    double totalNs = diff.wall.beforeNs;
    std::vector<WaterfallBar> bars{{"Before", formatTime(totalNs), 0, totalNs, kNeutralRgb}};
    for (const TraceDiff::Term& term : diff.waterfall) {
        const double fromNs = std::exchange(totalNs, totalNs + term.deltaNs);
        if (std::abs(term.deltaNs) < 0.5) continue;
        bars.push_back({term.label, (term.deltaNs > 0 ? "+" : "−") + formatTime(std::abs(term.deltaNs)),
                        std::min(fromNs, totalNs), std::max(fromNs, totalNs),
                        term.deltaNs > 0 ? kSlowerRgb : kFasterRgb});
    }
    bars.push_back({"After", formatTime(diff.wall.afterNs), 0, diff.wall.afterNs, kNeutralRgb});
    double leastNs = std::min(diff.wall.beforeNs, diff.wall.afterNs), mostNs = 0;
    for (const WaterfallBar& bar : bars) {
        if (&bar != &bars.front() && &bar != &bars.back()) leastNs = std::min(leastNs, bar.fromNs);
        mostNs = std::max(mostNs, bar.toNs);
    }
    const double changesNs = mostNs - leastNs;
    if (changesNs <= 0 || 3 * changesNs > mostNs) return bars;
    for (WaterfallBar* whole : {&bars.front(), &bars.back()}) {
        whole->fromNs = leastNs - changesNs / 2;
        whole->note += ", its start cut off";
    }
    return bars;
}

} // namespace ks
