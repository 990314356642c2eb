#include "model/analysis/host/idle_causes.h"

#include "model/core/text.h"

#include <algorithm>

namespace ks {
namespace {

/// A wait returns within microseconds of the work's end. One that goes on longer is for work that is not on this
/// device.
constexpr std::int64_t kLongestReturnNs = 300'000;

} // namespace

IdleExplainer::IdleExplainer(const Interpretation& meaning)
    : m_trace(meaning.trace()), m_dependencies(meaning.dependencies()), m_steps(meaning.loop()) {
    for (const HostCall& call : m_dependencies.calls) {
        if (call.blocks == HostCall::Blocks::InWait || call.blocks == HostCall::Blocks::InCopy)
            m_synchronisations.emplace_back(m_trace.events.endNs(call.event), call.event);
    }
    std::ranges::sort(m_synchronisations);
    for (const EventId launch : m_trace.lostLaunches) m_lostNs.push_back(m_trace.events.startNs[launch]);
    std::ranges::sort(m_lostNs);
}

bool IdleExplainer::isUsersRange(EventId event) const {
    const Kind kind = m_trace.events.kind[event];
    return (m_trace.events.role[event] == Role::Annotation && kind != Kind::RunsCompiledGraph) ||
           kind == Kind::LoadsData;
}

bool IdleExplainer::marksStep(EventId event) const {
    if (event == kNoEvent || m_steps.source != StepSource::Ranges) return false;
    const TimeRange range = m_trace.events.range(event);
    const auto step =
        std::ranges::lower_bound(m_steps.all, range.beginNs, {}, [](const Step& one) { return one.range.beginNs; });
    return step != m_steps.all.end() && step->range.beginNs == range.beginNs && step->range.endNs == range.endNs;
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
    std::int64_t calledNs =
        after != nullptr ? std::clamp(m_trace.events.startNs[m_dependencies.queuedSince[m_trace.indexOf(*after)]],
                                      gap.beginNs, gap.endNs)
                         : gap.endNs;
    // The device may have been running a kernel that the trace lost.
    const auto lost = std::ranges::lower_bound(m_lostNs, gap.beginNs - (after == nullptr ? gap.lengthNs() : 0));
    const bool losesWork = lost != m_lostNs.end() && *lost < calledNs;
    if (losesWork) calledNs = std::max(*lost, gap.beginNs);
    if (calledNs > gap.beginNs) explainLateHost({gap.beginNs, calledNs}, events.track[neighbour->launch], launch);
    if (losesWork)
        m_pieces.push_back({{calledNs, gap.endNs}});
    else if (calledNs < gap.endNs)
        explainQueued({calledNs, gap.endNs}, calledNs == gap.beginNs ? before : nullptr, *after);
    return m_pieces;
}

/// `before` is null unless the work was already queued when that ended.
void IdleExplainer::explainQueued(TimeRange wait, const GpuEvent* before, const GpuEvent& after) {
    const EventColumns& events = m_trace.events;
    const TimeRange call = events.range(after.launch);
    const bool wasQueued = call.endNs < wait.beginNs || call.beginNs > wait.beginNs + kLongestLaunchNs;
    const bool followsOtherStream =
        !Dependencies::linksOf(m_dependencies.streamWaits, m_trace.indexOf(after)).empty() ||
        (before != nullptr && events.track[before->event] != events.track[after.event]);
    if (wasQueued && followsOtherStream)
        return m_pieces.push_back({.range = wait, .cause = IdleCause::OtherStream, .isQueued = true});
    // A copy's call lasts for as long as it waits in the queue. Any other is slow while it loads or submits its work.
    const bool isCopy = events.role[after.event] == Role::Memcpy;
    const std::int64_t readyNs =
        isCopy ? std::min(call.endNs, call.beginNs + kLongestReturnNs + events.durationNs[after.event]) : call.endNs;
    if (wait.endNs - std::max(wait.beginNs, wasQueued ? INT64_MIN : readyNs) <= (wasQueued ? 1 : 4) * kLongestLaunchNs)
        return m_pieces.push_back(
            {.range = wait,
             .cause = IdleCause::LaunchOverhead,
             .isQueued = wasQueued || (before != nullptr && wait.lengthNs() <= kLongestLaunchNs)});
    const std::int64_t splitNs = wasQueued || isCopy ? wait.beginNs : std::clamp(call.endNs, wait.beginNs, wait.endNs);
    if (splitNs > wait.beginNs) m_pieces.push_back({{wait.beginNs, splitNs}, IdleCause::LaunchOverhead});
    m_pieces.push_back({.range = {splitNs, wait.endNs}, .isQueued = true});
}

void IdleExplainer::explainLateHost(TimeRange window, TrackId thread, EventId launch) {
    const EventColumns& events = m_trace.events;
    // A wait that began before the device ran dry, and returned after: the queue was emptied on purpose.
    auto wait = m_waitSearch.firstFrom(m_synchronisations, window.beginNs, [](const auto& one) { return one.first; });
    const auto isInWindow = [&] { return wait != m_synchronisations.end() && wait->first <= window.endNs; };
    const bool drained = isInWindow() && events.startNs[wait->second] <= window.beginNs + kLongestLaunchNs;
    m_synchronisation = drained ? outermostOperator(wait->second) : kNoEvent;
    for (; isInWindow(); ++wait) {
        const TimeRange blocked{std::max(window.beginNs, events.startNs[wait->second]), wait->first};
        if (events.track[wait->second] != thread || events.kind[wait->second] == Kind::Frees ||
            blocked.lengthNs() <= kLongestReturnNs)
            continue;
        if (blocked.beginNs > window.beginNs) explainHost({window.beginNs, blocked.beginNs}, thread, wait->second);
        m_pieces.push_back({blocked});
        window.beginNs = blocked.endNs;
    }
    if (window.lengthNs() > 0) explainHost(window, thread, launch);
}

const std::vector<IdlePiece>& IdleExplainer::ownersOf(TimeRange window, TrackId thread, EventId launch) {
    m_pieces.clear();
    m_synchronisation = kNoEvent;
    explainHost(window, thread, launch);
    return m_pieces;
}

/// Whatever ended before the launch owns its own time; what is left belongs to what surrounds the launch.
void IdleExplainer::explainHost(TimeRange window, TrackId thread, EventId launch) {
    const EventColumns& events = m_trace.events;
    const auto mayOwn = [&](EventId id) {
        const Role role = events.role[id];
        return events.endNs(id) <= window.endNs &&
               (role == Role::Operator || ((role == Role::Annotation || role == Role::Slice) && !marksStep(id)));
    };
    const EventId launcher = launch != kNoEvent ? outermostOperator(launch) : kNoEvent;
    const std::int64_t launcherNs =
        launcher != kNoEvent ? std::clamp(events.startNs[launcher], window.beginNs, window.endNs) : window.endNs;
    EventId surrounding = m_rangeRound(launch);
    if (marksStep(surrounding)) surrounding = kNoEvent;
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
    for (auto at = m_hostSearch.firstFrom(sorted, doneNs, [&](EventId id) { return events.startNs[id]; });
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
    const bool blamesWait = m_synchronisation != kNoEvent && (!isRange || holdsWait);
    IdlePiece& piece = m_pieces.emplace_back();
    piece.range = range;
    piece.cause = blamesWait ? IdleCause::Synchronisation : IdleCause::HostLate;
    piece.owner = blamesWait ? m_synchronisation : owner;
    piece.isRange = isRange && !blamesWait;
}

} // namespace ks
