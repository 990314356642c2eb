#pragma once

#include "model/analysis/kernels/kernel_ranking.h"

namespace ks {

/// Every argument of an event, those on the end of a begin/end pair too.
std::vector<std::pair<std::string, std::string>> argumentsOf(const Trace& trace, EventId event);

/// A kernel's short name; a Python frame's function, then its place; any other event's own name, cut to fit a label.
std::string labelOf(const Trace& trace, EventId event);

struct SearchResult {
    std::vector<bool> isMatch;   ///< By EventId.
    std::vector<EventId> events; ///< By start.
};

/// Looks in names, and in the keys and values of arguments.
SearchResult searchEvents(const Trace& trace, const Pattern& pattern, const Progress& progress = {});
SearchResult eventsNamed(const Trace& trace, StringId name, const Progress& progress = {});

} // namespace ks
