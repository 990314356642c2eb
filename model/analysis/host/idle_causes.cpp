#include "model/analysis/host/idle_causes.h"

#include "model/trace/time_ranges.h"

#include <algorithm>

namespace ks {
namespace {

/// A wait returns within microseconds of the work's end. One that goes on longer is for work that is not on this
/// device.
constexpr std::int64_t kLongestReturnNs = 300'000;

/// A framework spends up to a millisecond between two operators. Elsewhere the program's own quickest calls say what
/// a launch costs it.
std::int64_t ownWorkThresholdNs(const Trace& trace, const Dependencies& dependencies) {
    constexpr std::int64_t kShortestNs = 150'000, kLongestNs = 1'000'000, kManyTimes = 20;
    constexpr std::size_t kMostSamples = 1001;
    const Flat<HostCall>& calls = dependencies.calls;
    if (trace.hasOperators || calls.size() < 2) return kLongestNs;
    std::vector<std::int64_t> gapsNs;
    // Spread by a prime, so that they do not all fall on one place in the loop.
    for (std::size_t i = 0; i < std::min(kMostSamples, calls.size() - 1); ++i) {
        const std::size_t at = calls.size() - 1 <= kMostSamples ? i : i * 1'000'003 % (calls.size() - 1);
        gapsNs.push_back(trace.events.startNs[calls[at + 1].event] - trace.events.endNs(calls[at].event));
    }
    const auto quartile = gapsNs.begin() + std::ssize(gapsNs) / 4;
    std::ranges::nth_element(gapsNs, quartile);
    return std::max(kShortestNs, kManyTimes * std::clamp<std::int64_t>(*quartile, 0, kLongestNs / kManyTimes));
}

} // namespace

std::string_view ownerNameOf(const Trace& trace, const IdlePiece& piece) {
    if (piece.owner != kNoEvent) return trace.nameOf(piece.owner);
    if (piece.isOwnWork) return "(the host's own work)";
    return piece.cause == IdleCause::HostLate ? "(between operators)" : "";
}

IdleExplainer::IdleExplainer(const Interpretation& meaning)
    : m_trace(meaning.trace()), m_dependencies(meaning.dependencies()), m_steps(meaning.loop()),
      m_ownWorkNs(ownWorkThresholdNs(m_trace, m_dependencies)),
      m_profilersPauses(timesOfKind(m_trace, Kind::ProfilerPause)) {
    for (const HostCall& call : m_dependencies.calls) {
        if (call.blocks == HostCall::Blocks::InWait || call.blocks == HostCall::Blocks::InCopy)
            m_synchronisations.push_back({m_trace.events.range(call.event), call.event});
    }
    for (const Spin& spin : m_dependencies.spins) {
        if (spin.poll != kNoEvent) m_synchronisations.push_back({spin.range, spin.poll});
    }
    std::ranges::sort(m_synchronisations, {},
                      [](const Synchronisation& one) { return std::pair(one.range.endNs, one.call); });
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
    explainGap(gap, before, after);
    const auto pause = std::ranges::upper_bound(m_profilersPauses, gap.beginNs, {}, &TimeRange::endNs);
    if (pause != m_profilersPauses.end() && pause->beginNs < gap.endNs) setAsideProfilersPauses();
    return m_pieces;
}

void IdleExplainer::setAsideProfilersPauses() {
    for (IdlePiece piece : std::exchange(m_pieces, {})) {
        auto pause = std::ranges::upper_bound(m_profilersPauses, piece.range.beginNs, {}, &TimeRange::endNs);
        for (; pause != m_profilersPauses.end() && pause->beginNs < piece.range.endNs; ++pause) {
            const TimeRange paused{std::max(pause->beginNs, piece.range.beginNs),
                                   std::min(pause->endNs, piece.range.endNs)};
            if (paused.beginNs > piece.range.beginNs) m_pieces.emplace_back(piece).range.endNs = paused.beginNs;
            m_pieces.push_back({.range = paused, .cause = IdleCause::Profiler});
            piece.range.beginNs = paused.endNs;
        }
        if (piece.range.lengthNs() > 0) m_pieces.push_back(piece);
    }
}

void IdleExplainer::explainGap(TimeRange gap, const GpuEvent* before, const GpuEvent* after) {
    const EventColumns& events = m_trace.events;
    const GpuEvent* neighbour = after != nullptr ? after : before;
    if (neighbour == nullptr || neighbour->launch == kNoEvent) return m_pieces.push_back({gap});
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
    if (wait.endNs - std::max(wait.beginNs, wasQueued ? INT64_MIN : readyNs) <=
        (wasQueued ? 1 : 4) * kLongestLaunchNs) {
        // A kernel that starts just after its own call was held up by that call, and not by the kernel before.
        constexpr std::int64_t kQueuedGapNs = 2'500;
        const bool stoodInQueue =
            (wasQueued && wait.endNs - call.endNs > kLongestLaunchNs) ||
            (before != nullptr && (before->launch == after.launch || wait.lengthNs() <= kQueuedGapNs));
        return m_pieces.push_back({.range = wait, .cause = IdleCause::LaunchOverhead, .isQueued = stoodInQueue});
    }
    const std::int64_t splitNs = wasQueued || isCopy ? wait.beginNs : std::clamp(call.endNs, wait.beginNs, wait.endNs);
    if (splitNs > wait.beginNs) m_pieces.push_back({{wait.beginNs, splitNs}, IdleCause::LaunchOverhead});
    m_pieces.push_back({.range = {splitNs, wait.endNs}, .isQueued = true});
}

void IdleExplainer::explainLateHost(TimeRange window, TrackId thread, EventId launch) {
    const EventColumns& events = m_trace.events;
    // A wait that began before the device ran dry, and returned after: the queue was emptied on purpose.
    auto wait = m_waitSearch.firstFrom(m_synchronisations, window.beginNs,
                                       [](const Synchronisation& one) { return one.range.endNs; });
    const auto isInWindow = [&] { return wait != m_synchronisations.end() && wait->range.endNs <= window.endNs; };
    const bool drained = isInWindow() && wait->range.beginNs <= window.beginNs + kLongestLaunchNs;
    m_synchronisation = drained ? outermostOperator(wait->call) : kNoEvent;
    m_blockedNs = drained ? wait->range.lengthNs() : 0;
    for (; isInWindow(); ++wait) {
        const TimeRange blocked{std::max(window.beginNs, wait->range.beginNs), wait->range.endNs};
        if (events.track[wait->call] != thread || events.kind[wait->call] == Kind::Frees ||
            blocked.lengthNs() <= kLongestReturnNs)
            continue;
        if (blocked.beginNs > window.beginNs) explainHost({window.beginNs, blocked.beginNs}, thread, wait->call);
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
        addPiece({doneNs, enteredNs}, kNoEvent, false, true);
        addPiece({enteredNs, timeNs}, surrounding, false, true);
        doneNs = timeNs;
    };
    const auto own = [&](EventId id) {
        fillUntil(std::clamp(events.startNs[id], doneNs, launcherNs));
        const std::int64_t endNs = std::clamp(events.endNs(id), doneNs, launcherNs);
        addPiece({doneNs, endNs}, id, isUsersRange(id), true);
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
    addPiece({launcherNs, window.endNs}, launcher, false, false);
}

/// After a synchronisation the host's usual work no longer hides behind the device, so it counts as the wait's cost.
/// A range of the user's own would have been late anyway, and so would work that takes longer than the wait did.
void IdleExplainer::addPiece(TimeRange range, EventId owner, bool isRange, bool launchesNothing) {
    if (range.lengthNs() <= 0) return;
    const bool isAfterWait = m_synchronisation != kNoEvent;
    const bool holdsWait =
        isRange && isAfterWait && m_trace.events.startNs[owner] <= m_trace.events.startNs[m_synchronisation];
    const bool isLong = launchesNothing && range.lengthNs() > m_ownWorkNs;
    const bool outlastsWait = isLong && range.lengthNs() > m_blockedNs;
    if (isAfterWait && (!isRange || holdsWait) && !outlastsWait)
        return m_pieces.push_back({.range = range, .cause = IdleCause::Synchronisation, .owner = m_synchronisation});
    m_pieces.push_back({.range = range,
                        .cause = IdleCause::HostLate,
                        .owner = owner,
                        .isRange = isRange,
                        .isOwnWork = isRange || isLong,
                        .followsWait = isAfterWait});
}

} // namespace ks
