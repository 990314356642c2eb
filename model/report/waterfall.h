#pragma once

#include "model/analysis/diff/trace_diff.h"

namespace ks {

struct WaterfallBar {
    std::string label, note;
    double fromNs = 0, toNs = 0; ///< The lower end first.
    std::uint32_t rgb = 0;
};

/// The step before, each term that is not zero, and the step after. Where the changes are small beside the
/// step, the first and the last bar begin above zero, and say so.
std::vector<WaterfallBar> waterfallBars(const TraceDiff& diff);

} // namespace ks
