#pragma once

#include "model/analysis/kernels/kernel_ranking.h"

namespace ks {

/// Every argument of an event, those on the end of a begin/end pair too.
std::vector<std::pair<std::string, std::string>> argumentsOf(const Trace& trace, EventId event);

/// A kernel's short name; any other event's own, cut to a length fit for a label.
std::string labelOf(const Trace& trace, EventId event);

struct SearchResult {
    std::vector<bool> matchingNames; ///< By StringId.
    std::vector<EventId> events;     ///< By start.
};
SearchResult searchEvents(const Trace& trace, const Pattern& pattern, const Progress& progress = {});

} // namespace ks
