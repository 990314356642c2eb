#include "model/analysis/event_details.h"

#include "model/core/block_sort.h"
#include "model/core/json_text.h"
#include "model/core/text.h"
#include "model/trace/short_name.h"

namespace ks {

std::vector<std::pair<std::string, std::string>> argumentsOf(const Trace& trace, EventId event) {
    auto arguments = flattenArguments(trace.arguments.json(event));
    const auto pair = std::ranges::lower_bound(trace.pairedEnds, std::pair(event, EventId{0}));
    if (pair != trace.pairedEnds.end() && pair->first == event) {
        std::ranges::move(flattenArguments(trace.arguments.json(pair->second)), std::back_inserter(arguments));
    }
    return arguments;
}

std::string labelOf(const Trace& trace, EventId event) {
    const std::string_view name = trace.nameOf(event);
    if (name.empty()) return "(no name)";
    return printable(isGpuWork(trace.events.role[event]) ? shortName(name) : elided(name, 100));
}

SearchResult searchEvents(const Trace& trace, const Pattern& pattern, const Progress& progress) {
    SearchResult result{std::vector<bool>(trace.strings.size())};
    NameMatcher names(trace, pattern);
    const EventColumns& events = trace.events;
    for (EventId id = 0; id < events.size(); ++id) {
        progress.checkCancelAt(id);
        if (events.role[id] == Role::Hidden || !trace.isPlaced(id) || !names.matches(id)) continue;
        result.matchingNames[events.name[id]] = true;
        result.events.push_back(id);
    }
    blockSort(result.events, [&](EventId a, EventId b) { return events.startNs[a] < events.startNs[b]; }, progress);
    return result;
}

} // namespace ks
