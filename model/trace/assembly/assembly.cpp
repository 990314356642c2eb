#include "model/trace/assembly/assembly.h"

#include "model/core/parallel.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"
#include "model/trace/vocabulary.h"

#include <algorithm>

namespace ks {
namespace {

/// A recorder that lost a timestamp writes zero. That shows as events at zero, far from all the others.
void setAsideEventsAtZero(Assembly& assembly) {
    if (assembly.trace.origin.isOurRecording) return; // Its zero is the command's start.
    EventColumns& events = assembly.trace.events;
    std::vector<EventId> atZero;
    TimeRange others{INT64_MAX, INT64_MIN};
    for (EventId id = 0; id < events.size(); ++id) {
        if (events.role[id] == Role::Hidden) continue;
        if (events.startNs[id] == 0)
            atZero.push_back(id);
        else
            others = {std::min(others.beginNs, events.startNs[id]), std::max(others.endNs, events.endNs(id))};
    }
    constexpr std::int64_t kMinuteNs = 60'000'000'000;
    const bool farApart =
        others.beginNs != INT64_MAX && others.beginNs > kMinuteNs && others.beginNs / 10 > others.lengthNs();
    if (!farApart || std::ranges::any_of(atZero, [&](EventId id) { return events.endNs(id) > others.beginNs / 2; }))
        return;
    assembly.dropsEventsAtZero = true;
    if (atZero.size() == 1) {
        assembly.note("zero_timestamp", "A lone event at time zero, far from all others, was dropped", atZero);
        events.role[atZero.front()] = Role::Hidden;
    } else {
        assembly.note("events_at_zero",
                      "Events at time zero, far from all others, count in totals but cannot be placed on the timeline, "
                      "so busy time is doubtful",
                      atZero);
    }
}

/// Analysis adds durations freely; this makes that safe.
void requireSummableDurations(const EventColumns& events) {
    std::int64_t totalNs = 0;
    for (const std::int64_t durationNs : events.durationNs) totalNs = saturatingAdd(totalNs, durationNs);
    if (totalNs > INT64_MAX / 2) throw Error("its events last more than a century in all, the limit");
}

void assignKinds(Trace& trace, const Progress& progress) {
    EventColumns& events = trace.events;
    events.kind.resize(events.size());
    std::vector<std::pair<Role, Kind>> byName(trace.strings.size(), {Role::Hidden, Kind::Plain});
    for (EventId id = 0; id < events.size(); ++id) {
        progress.checkCancelAt(id);
        if (events.role[id] == Role::Hidden) continue;
        auto& known = byName[events.name[id]];
        if (known.first != events.role[id]) known = {events.role[id], kindOf(events.role[id], trace.nameOf(id))};
        events.kind[id] = known.second;
    }
}

} // namespace

void Assembly::note(std::string kind, std::string_view what, const std::vector<EventId>& events) {
    if (events.empty()) return;
    const EventId first =
        std::ranges::min(events, {}, [&](EventId id) { return std::pair(trace.events.startNs[id], trace.nameOf(id)); });
    trace.notes.push_back(makeNote(std::move(kind), what, events.size(), trace.describe(first)));
}

Trace assembleTrace(RawTrace raw, const Progress& progress) {
    drawSampledStacks(raw, progress);
    Assembly assembly{.labels = raw.trackLabels(), .progress = progress};
    Trace& trace = assembly.trace;
    trace.eventsInFile = raw.end.event;
    trace.rank = raw.rank;
    trace.worldSize = raw.worldSize;
    trace.notes = raw.faults.notes();
    trace.notes.insert(trace.notes.end(), raw.notes.begin(), raw.notes.end());
    trace.strings = std::move(raw.strings);
    trace.events = std::move(raw.events);
    trace.arguments = std::move(raw.arguments);
    trace.geometries = std::move(raw.geometries);
    trace.origin = std::move(raw.origin);
    trace.operands = std::move(raw.operands);
    trace.stated = std::move(raw.stated);
    assembly.raw = std::move(raw);

    pairEdges(assembly);
    progress.report(0.1);
    sideBySide([&] { setAsideEventsAtZero(assembly); }, [&] { requireSummableDurations(trace.events); });
    progress.checkCancel();
    buildTracks(assembly);
    for (const Track& track : trace.tracks) {
        const auto scope = assembly.raw.scopes.find(track.processId);
        assembly.scopes.push_back(scope != assembly.raw.scopes.end() ? scope->second : Scope());
    }
    progress.report(0.5);
    sideBySide([&] { linkGpuEvents(assembly); }, [&] { resolveFlows(assembly); },
               [&] { assignKinds(trace, progress); });
    progress.report(0.9);
    finishGpuEvents(assembly);
    placeSampledCounters(assembly);
    noteDoubts(assembly);
    progress.report(1);
    return std::move(trace);
}

} // namespace ks
