#include "model/analysis/host/idle_causes.h"

#include "model/core/text.h"

#include <algorithm>

namespace ks {
namespace {

/// From a call, or from the end of the last kernel, to the next one's start takes a few microseconds; HTA allows 30.
constexpr std::int64_t kLongestLaunchNs = 30'000;

} // namespace

IdleExplainer::IdleExplainer(const Trace& trace, const Progress& progress) : m_trace(trace) {

    for (EventId id = 0; id < trace.events.size(); ++id) {
        progress.checkCancelAt(id);
        if (waitsForDevice(trace.events.kind[id])) m_synchronisations.emplace_back(trace.events.endNs(id), id);
    }
    std::ranges::sort(m_synchronisations);
}

bool IdleExplainer::isUsersRange(EventId event) const {
    const Kind kind = m_trace.events.kind[event];
    return (m_trace.events.role[event] == Role::Annotation && kind != Kind::RunsCompiledGraph) ||
           kind == Kind::LoadsData;
}

EventId IdleExplainer::outermostOperator(EventId event) const {
    EventId outermost = event;
    // Inside a compiled graph or the autograd engine, everything has one outermost operator, which would say nothing.
    for (EventId id = m_trace.parents[event]; id != kNoEvent && m_trace.events.role[id] == Role::Operator;
         id = m_trace.parents[id]) {
        if (m_trace.events.kind[id] == Kind::Primitive || outermost == event) outermost = id;
    }
    return outermost;
}

const std::vector<IdlePiece>& IdleExplainer::explain(TimeRange gap, const GpuEvent* before, const GpuEvent* after) {
    m_pieces.clear();
    const EventColumns& events = m_trace.events;
    const GpuEvent* neighbour = after != nullptr ? after : before;
    if (neighbour == nullptr || neighbour->launch == kNoEvent) return m_pieces = {{gap}};
    const EventId launch = after != nullptr ? after->launch : kNoEvent;
    const std::int64_t calledNs =
        after != nullptr ? std::clamp(events.startNs[launch], gap.beginNs, gap.endNs) : gap.endNs;
    if (calledNs > gap.beginNs) explainHost({gap.beginNs, calledNs}, events.track[neighbour->launch], launch);
    if (calledNs == gap.endNs) return m_pieces;

    const bool wasQueued = events.endNs(launch) < gap.beginNs;
    const bool followsOtherStream =
        wasQueued && before != nullptr && events.track[before->event] != events.track[after->event];
    const bool isPrompt = gap.endNs - std::max(calledNs, events.endNs(launch)) <= kLongestLaunchNs;
    m_pieces.push_back({{calledNs, gap.endNs},
                        followsOtherStream       ? IdleCause::OtherStream
                        : isPrompt || !wasQueued ? IdleCause::LaunchOverhead
                                                 : IdleCause::Unknown});
    return m_pieces;
}

/// Whatever ended before the launch owns its own time; what is left belongs to what surrounds the launch.
void IdleExplainer::explainHost(TimeRange window, TrackId thread, EventId launch) {
    const EventColumns& events = m_trace.events;
    // A wait that began before the device ran dry, and returned after: the queue was emptied on purpose.
    const auto returned = std::ranges::lower_bound(m_synchronisations, std::pair(window.beginNs, EventId{0}));
    const bool drained = returned != m_synchronisations.end() && returned->first <= window.endNs &&
                         events.startNs[returned->second] <= window.beginNs + kLongestLaunchNs;
    m_synchronisation = drained ? outermostOperator(returned->second) : kNoEvent;

    const auto mayOwn = [&](EventId id) {
        const Role role = events.role[id];
        return events.endNs(id) <= window.endNs &&
               (role == Role::Annotation || role == Role::Operator || role == Role::Slice);
    };
    const EventId launcher = launch != kNoEvent ? outermostOperator(launch) : kNoEvent;
    const std::int64_t launcherNs =
        launcher != kNoEvent ? std::clamp(events.startNs[launcher], window.beginNs, window.endNs) : window.endNs;
    const EventId surrounding = m_rangeRound(launch);
    std::int64_t doneNs = window.beginNs;
    const auto fillUntil = [&](std::int64_t timeNs) {
        const std::int64_t enteredNs =
            surrounding != kNoEvent ? std::clamp(events.startNs[surrounding], doneNs, timeNs) : timeNs;
        addPiece({doneNs, enteredNs}, kNoEvent, false);
        addPiece({enteredNs, timeNs}, surrounding, false);
        doneNs = timeNs;
    };
    const auto own = [&](EventId id) {
        fillUntil(std::clamp(events.startNs[id], doneNs, launcherNs));
        const std::int64_t endNs = std::clamp(events.endNs(id), doneNs, launcherNs);
        addPiece({doneNs, endNs}, id, isUsersRange(id));
        doneNs = endNs;
    };

    EventId unfinished = kNoEvent;
    for (EventId id = m_trace.eventAt(thread, window.beginNs); id != kNoEvent && events.endNs(id) <= window.endNs;
         id = m_trace.parents[id]) {
        if (mayOwn(id)) unfinished = id;
    }
    if (unfinished != kNoEvent) own(unfinished);
    const std::span<const EventId> sorted = m_trace.tracks[thread].events;
    for (auto at = std::ranges::lower_bound(sorted, doneNs, {}, [&](EventId id) { return events.startNs[id]; });
         at != sorted.end() && events.startNs[*at] < launcherNs; ++at) {
        if (events.startNs[*at] >= doneNs && mayOwn(*at)) own(*at);
    }
    fillUntil(launcherNs);
    addPiece({launcherNs, window.endNs}, launcher, false);
}

/// After a synchronisation the host's usual work no longer hides behind the device, so it counts as the wait's cost.
/// A range of the user's own would have been late anyway.
void IdleExplainer::addPiece(TimeRange range, EventId owner, bool isRange) {
    if (range.lengthNs() <= 0) return;
    const bool holdsWait = isRange && m_synchronisation != kNoEvent &&
                           m_trace.events.startNs[owner] <= m_trace.events.startNs[m_synchronisation];
    if (m_synchronisation != kNoEvent && (!isRange || holdsWait))
        m_pieces.push_back({range, IdleCause::Synchronisation, m_synchronisation});
    else
        m_pieces.push_back({range, IdleCause::HostLate, owner, isRange});
}

} // namespace ks
