#include "model/analysis/code/host_causes.h"

#include <algorithm>

namespace ks {
namespace {

class CauseFinder {
public:
    CauseFinder(const Interpretation& meaning, const StepBreakdown& steps)
        : m_meaning(meaning), m_steps(steps),
          m_result{.stacks = stacksOf(meaning), .explains = std::vector<bool>(meaning.account().groups.size())} {
        for (const GpuEvent& gpu : meaning.trace().gpuEvents)
            m_launchingLines.insert(m_stacks.frames[m_stacks.of(gpu.launch)].tellingLine);
    }

    void addTypicalSteps() {
        HostTime ownWork(m_stacks), afterWaits(m_stacks), betweenLaunches(m_stacks);
        std::map<FrameIndex, double> byWait;
        const std::vector<Step>& all = m_meaning.steps();
        forEachIdlePiece(
            m_meaning, {all.front().period.beginNs, all.back().period.endNs}, {},
            [&](const IdlePiece& piece, EventId call) {
                if (piece.isQueued || !isInTypicalStep(piece.range)) return;
                if (piece.cause == IdleCause::Synchronisation) {
                    afterWaits.add(piece.range, call);
                    byWait[m_stacks.of(waitIn(piece.owner))] += static_cast<double>(piece.range.lengthNs());
                } else if (piece.cause == IdleCause::HostLate || piece.cause == IdleCause::LaunchOverhead) {
                    (piece.isOwnWork ? ownWork : betweenLaunches).add(piece.range, call);
                }
            });
        // To the same totals as the other findings go by.
        const double scale = m_steps.judgement.idleScale, waitsNs = m_steps.typical.idleFor(IdleCause::Synchronisation);
        double ownNs = 0;
        for (const IdleOwner& owner : m_steps.owners) ownNs += owner.isOwnWork ? owner.nsPerStep : 0;
        for (const HostTime::Share& share : scaledTo(scale * ownNs, ownWork)) {
            if (!m_result.areSampled()) break;
            if (isSlowLaunch(share))
                m_result.betweenLaunches.add(m_stacks, share.frame, share.ns);
            else
                m_result.takenBetweenLaunchesNs += addTypical(share);
        }
        for (const HostTime::Share& share :
             scaledTo(scale * (m_steps.typical.hostNs() - waitsNs - ownNs), betweenLaunches)) {
            if (isNoPartOfLaunching(share.activity))
                m_result.takenBetweenLaunchesNs += addTypical(share);
            else
                m_result.betweenLaunches.add(m_stacks, share.frame, share.ns);
        }
        for (const HostTime::Share& share : scaledTo(scale * waitsNs, afterWaits)) {
            if (isNoPartOfLaunching(share.activity)) m_result.takenAfterWaitsNs += addTypical(share);
        }
        for (const auto& [frame, ns] : byWait) m_result.afterWaits.add(m_stacks, frame, ns);
    }

    void addInterruptions() {
        const Account& account = m_meaning.account();
        std::vector<HostTime> times(account.groups.size(), HostTime(m_stacks));
        for (const Interruption& one : account.interruptions)
            times[one.group].add(one.range, callAfter(m_meaning, one.range.endNs));
        for (std::size_t index = 0; index < account.groups.size(); ++index) {
            const InterruptionGroup& group = account.groups[index];
            const std::vector<HostTime::Share> shares = scaledTo(m_steps.interruptionsNs[index], times[index]);
            if (!group.isProgramsOwn() || !areTelling(shares, group)) continue;
            m_result.explains[index] = true;
            for (const HostTime::Share& share : shares) add(share, !group.isJudged()).groups[index] += share.ns;
        }
    }

    HostCauses finish() && {
        for (auto& [key, cause] : m_causes) m_result.causes.push_back(std::move(cause));
        std::ranges::stable_sort(m_result.causes, std::greater(), &HostCause::ns);
        return std::move(m_result);
    }

private:
    /// A thread also sleeps and does I/O within the driver, so those count only in a long stretch with no call.
    static bool isNoPartOfLaunching(HostActivity activity) { return activity > HostActivity::MovingData; }

    /// A library may plan for a while before it launches.
    bool isSlowLaunch(const HostTime::Share& share) const {
        const Stacks::Frame& frame = m_stacks.frames[share.frame];
        return share.activity == HostActivity::OwnWork && share.longest.lengthNs() < 4 * kSamplePeriodNs &&
               m_launchingLines.contains(frame.tellingLine);
    }

    /// Other work on the GPU is explained by the host's stacks only if they show what it is for.
    static bool areTelling(const std::vector<HostTime::Share>& shares, const InterruptionGroup& group) {
        const bool needsActivity = group.kind == InterruptionKind::OtherWork || group.kind == InterruptionKind::Capture;
        double balanceNs = 0;
        for (const HostTime::Share& share : shares)
            balanceNs +=
                share.frame != 0 && (!needsActivity || isNoPartOfLaunching(share.activity)) ? share.ns : -share.ns;
        return balanceNs > 0;
    }

    static std::vector<HostTime::Share> scaledTo(double totalNs, const HostTime& time) {
        std::vector<HostTime::Share> shares = time.shares();
        double sumNs = 0;
        for (const HostTime::Share& share : shares) sumNs += share.ns;
        for (HostTime::Share& share : shares) share.ns *= std::max(0.0, totalNs) / sumNs;
        return shares;
    }

    bool isInTypicalStep(TimeRange range) const {
        const std::optional<std::size_t> step = m_meaning.stepAt(range.beginNs + range.lengthNs() / 2);
        return step && m_meaning.steps()[*step].phase == m_steps.phase && m_steps.isTypical[*step];
    }

    /// The owner of idle time after a wait is that call, or the operator that made it.
    EventId waitIn(EventId owner) const {
        const EventColumns& events = m_meaning.trace().events;
        return events.role[owner] == Role::Launch ? owner : callAfter(m_meaning, events.startNs[owner]);
    }

    HostCause& add(const HostTime::Share& share, bool happensOnce) {
        HostCause& cause = m_causes[{share.activity, happensOnce}];
        cause.activity = share.activity;
        cause.happensOnce = happensOnce;
        const FrameIndex answering = m_stacks.answeringFor(share.frame, share.activity);
        cause.add(m_stacks, answering, share.ns);
        if (answering != share.frame) cause.calledBack.add(m_stacks, share.frame, share.ns);
        if (share.longest.lengthNs() > cause.longest.lengthNs()) cause.longest = share.longest;
        return cause;
    }

    double addTypical(const HostTime::Share& share) {
        add(share, false).typicalNs += share.ns;
        return share.ns;
    }

    const Interpretation& m_meaning;
    const StepBreakdown& m_steps;
    HostCauses m_result;
    const Stacks& m_stacks = *m_result.stacks;
    std::set<LineIndex> m_launchingLines;
    std::map<std::pair<HostActivity, bool>, HostCause> m_causes;
};

} // namespace

void TimeByLine::add(const Stacks& stacks, FrameIndex frame, double addedNs) {
    ns += addedNs;
    Part& part = parts[stacks.frames[frame].usersLine];
    part.ns += addedNs;
    if (addedNs > part.frameNs) std::tie(part.frame, part.frameNs) = std::pair(frame, addedNs);
}

std::vector<TimeByLine::Part> TimeByLine::largest() const {
    std::vector<Part> sorted;
    for (const auto& [line, part] : parts) {
        if (line != 0 && part.ns > 0) sorted.push_back(part);
    }
    std::ranges::stable_sort(sorted, std::greater(), &Part::ns);
    return sorted;
}

double HostCauses::nsOf(HostActivity activity) const {
    double ns = 0;
    for (const HostCause& cause : causes) ns += cause.activity == activity ? cause.ns : 0;
    return ns;
}

HostCauses findHostCauses(const Interpretation& meaning, const StepBreakdown& steps) {
    if (meaning.trace().rows<StackFrame>().empty() || meaning.steps().empty()) return {};
    CauseFinder finder(meaning, steps);
    finder.addTypicalSteps();
    finder.addInterruptions();
    return std::move(finder).finish();
}

} // namespace ks
