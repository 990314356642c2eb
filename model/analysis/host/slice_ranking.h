#pragma once

#include "model/analysis/durations.h"
#include "model/analysis/filter.h"

namespace ks {

/// Every host slice of one name.
struct SliceRow {
    StringId nameId = kEmptyString;
    std::string_view name; ///< In the trace's pool.
    std::size_t count = 0;
    std::int64_t totalNs = 0; ///< A recursive call counts once.
    std::int64_t selfNs = 0;  ///< Not inside any child.
    double selfPercent = 0;
    EventId longestEvent = kNoEvent;
    double summedNs = 0; ///< Each at its whole length.

    double meanNs() const { return summedNs / static_cast<double>(count); }
};

/// The slices on host threads, clipped to the filter's window. Most self time first.
std::vector<SliceRow> rankSlices(const Interpretation& meaning, const Filter& filter, const Progress& progress = {});

/// Of the slices that one of those rows counts.
std::optional<Durations> sliceDurations(const Interpretation& meaning, const Filter& filter, StringId name,
                                        const Progress& progress = {});

} // namespace ks
