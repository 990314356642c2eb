#include "model/trace/time_ranges.h"

namespace ks {

void addToUnion(std::vector<TimeRange>& merged, TimeRange range) {
    if (!merged.empty() && range.beginNs <= merged.back().endNs)
        merged.back().endNs = std::max(merged.back().endNs, range.endNs);
    else
        merged.push_back(range);
}

std::vector<TimeRange> timesOfKind(const Trace& trace, Kind kind) {
    std::vector<TimeRange> all, merged;
    for (const EventId id : trace.events.idsOf({kind})) all.push_back(trace.events.range(id));
    std::ranges::sort(all, {}, &TimeRange::beginNs);
    for (const TimeRange range : all) addToUnion(merged, range);
    return merged;
}

bool holdsTime(const std::vector<TimeRange>& sorted, std::int64_t timeNs) {
    const auto found = std::ranges::upper_bound(sorted, timeNs, {}, &TimeRange::endNs);
    return found != sorted.end() && found->beginNs <= timeNs;
}

} // namespace ks
