#include "model/query/tables/tables.h"

#include "model/core/text/json_text.h"

#include <algorithm>
#include <numeric>

namespace ks {

std::optional<std::int64_t> QueriedTrace::timeOf(std::int64_t timeNs) const {
    if (trace().origin.hasNoTimes || timeNs < trace().extent.beginNs) return std::nullopt;
    return timeNs - originNs;
}

std::optional<EventId> QueriedTrace::sliceOf(EventId event) const {
    const EventColumns& events = trace().events;
    for (; event != kNoEvent; event = trace().parents[event]) {
        const TrackKind track = trace().tracks[events.track[event]].kind;
        if (track != TrackKind::Thread && track != TrackKind::Async) break;
        if (events.role[event] >= Role::Step && events.role[event] <= Role::Launch) return event;
    }
    return std::nullopt;
}

SqlField QueriedTrace::rankField() const {
    return fieldOf("rank", "The process of a job.", [number = rank](std::size_t) { return number; })
        .keyedBy(1, [](std::size_t) { return 0; });
}

std::function<std::string(EventId)> QueriedTrace::argumentReader() const {
    // A file lists each stream and thread by itself, so several places in it are read in turn.
    static constexpr std::size_t kEventsInPage = 2048, kMostPages = 64;
    using Pages = std::map<std::size_t, std::vector<std::string>>;
    return [this, pages = std::make_shared<Pages>()](EventId event) {
        const std::size_t first = event / kEventsInPage * kEventsInPage;
        if (!pages->contains(first)) {
            std::vector<EventId> ids(std::min<std::size_t>(kEventsInPage, trace().events.size() - first));
            std::iota(ids.begin(), ids.end(), first);
            std::vector<std::string> texts(ids.size());
            trace().arguments.forEach(
                ids, [&](EventId id, std::string_view json) { texts[id - first] = withoutSpaces(json); });
            if (pages->size() == kMostPages) pages->clear();
            pages->emplace(first, std::move(texts));
        }
        return pages->at(first)[event - first];
    };
}

} // namespace ks
