#include "model/analysis/replay/step_graph.h"

#include "model/analysis/host/idle_causes.h"
#include "model/core/statistics.h"
#include "model/trace/short_name.h"

#include <algorithm>
#include <unordered_map>

namespace ks {
namespace {

using NodeKind = StepGraph::Kind;
using Reason = StepGraph::Reason;

/// A longer delay than these has a cause that the trace does not show. It is left out, so that the replay's fit shows
/// it.
constexpr double kLongestLatencyNs = 150'000, kLongestReturnNs = 1'000'000;
/// A longer stretch of the host's time is cut into its owners.
constexpr std::int64_t kShortHostNs = 100'000;
/// What a call that blocks costs by itself.
constexpr std::int64_t kIssueNs = 3'000;

class GraphBuilder {
public:
    explicit GraphBuilder(const Interpretation& meaning)
        : m_meaning(meaning), m_explainer(meaning), m_nodeOfWork(m_trace.gpuEvents.size(), kNoNode) {}

    /// A call that begins just as a range ends is the next one's.
    std::int64_t lastCallNsOf(const Step& step) const {
        return step.range.endNs - (m_meaning.loop().source == StepSource::Detected ? 0 : 1);
    }

    std::span<const HostCall> callsOf(const Step& step, std::int64_t fromNs) const {
        const auto startOf = [&](const HostCall& call) { return m_events.startNs[call.event]; };
        const auto first = std::ranges::lower_bound(m_dependencies.calls, fromNs, {}, startOf);
        return {first,
                std::max(first, std::ranges::upper_bound(m_dependencies.calls, lastCallNsOf(step), {}, startOf))};
    }

    void addStep(std::size_t index) {
        const Step& step = m_meaning.steps()[index];
        if (graph.periods.empty()) graph.originNs = step.period.beginNs;
        const bool follows = step.followsPrevious && !graph.periods.empty() && graph.periods.back().step + 1 == index;
        if (!follows) beginRun(step);
        graph.periods.push_back({index, step.name, relative(step.period.beginNs),
                                 static_cast<double>(step.period.lengthNs()), static_cast<NodeId>(graph.nodes.size()),
                                 0, 0, follows, m_hostLeads});
        const std::span<const HostCall> calls = callsOf(step, m_nextCallNs);
        measureLatencies(calls);
        const auto last = std::ranges::find_if(calls.rbegin(), calls.rend(), [](const HostCall& call) {
            return call.workCount > 0 || call.blocks != HostCall::Blocks::Never;
        });
        for (const HostCall& call : calls) {
            const bool closesStep = last == calls.rend() || &call >= &*last;
            const Spin* spin = m_dependencies.spinAfter(call);
            addCall(call, closesStep && spin == nullptr);
            if (spin != nullptr) addSpin(*spin, m_events.track[call.event], closesStep);
        }
        m_nextCallNs = lastCallNsOf(step) + 1;
        // With no loop, nothing says that the host does anything after its last call.
        const std::int64_t hostEndNs = m_meaning.hasSteps() || calls.empty()
                                           ? step.range.endNs
                                           : std::min(step.range.endNs, m_events.endNs(calls.back().event));
        graph.periods.back().hostEnd = addHost(step.thread, hostEndNs, hostEndNs, kNoEvent);
        const NodeId end = addNode({.startNs = relative(step.period.endNs)});
        addEdge(graph.periods.back().hostEnd);
        if (follows) addEdge(graph.periods[graph.periods.size() - 2].end);
        for (const auto& [stream, node] : std::exchange(m_lastOfStep, {})) addEdge(node);
        graph.periods.back().end = end;
    }

    StepGraph graph;

private:
    struct Process {
        std::unordered_map<TrackId, NodeId> lastOnThread;
    };

    double relative(std::int64_t timeNs) const { return static_cast<double>(timeNs - graph.originNs); }
    double endOf(NodeId node) const { return graph.nodes[node].startNs + graph.nodes[node].durationNs; }
    TimeRange rangeOf(GpuIndex work) const { return m_dependencies.workingRangeOf(m_trace, m_trace.gpuEvents[work]); }
    NodeId nodeOf(GpuIndex work) const {
        return m_nodeOfWork[work] != kNoNode && m_nodeOfWork[work] >= m_runStart ? m_nodeOfWork[work] : kNoNode;
    }

    void beginRun(const Step& step) {
        m_runStart = graph.nodes.size();
        m_processes.clear();
        m_nextCallNs = std::min(step.range.beginNs, step.period.beginNs);
        m_hostBeginNs = relative(m_nextCallNs);
        m_gpuBeginNs = relative(step.period.beginNs);
        m_hostLeads = step.range.beginNs + kShortHostNs < step.period.beginNs;
    }

    NodeId addNode(StepGraph::Node node) {
        node.firstEdge = graph.edges.size();
        node.step = graph.periods.size() - 1;
        graph.nodes.push_back(node);
        return graph.nodes.size() - 1;
    }

    void addEdge(NodeId from, double delayNs = 0, Reason reason = Reason::Order) {
        graph.edges.push_back({from, static_cast<float>(delayNs), reason});
    }

    StringId nameOf(EventId event, bool isKernel) {
        if (event == kNoEvent)
            return graph.names.intern(m_trace.hasOperators ? "(between operators)" : "(between calls)");
        const auto [entry, isNew] = m_names.try_emplace(m_events.name[event]);
        if (isNew)
            entry->second =
                graph.names.intern(isKernel ? shortName(m_trace.nameOf(event)) : std::string(m_trace.nameOf(event)));
        return entry->second;
    }

    bool isBusyWithEvents(TrackId thread, double fromNs, double toNs) const {
        const auto before = [&](double timeNs) {
            return std::ranges::lower_bound(m_trace.tracks[thread].events, timeNs, {},
                                            [&](EventId id) { return relative(m_events.startNs[id]); });
        };
        return static_cast<double>((before(toNs) - before(fromNs)) * kShortHostNs) >
               2 * (toNs - fromNs) + 2 * kShortHostNs;
    }

    /// The host's time up to `endNs`, for a call that begins at `calledNs`. It goes on from whichever of the process's
    /// threads was last busy, which is how the backward pass takes over and hands back.
    NodeId addHost(TrackId thread, std::int64_t calledNs, std::int64_t endNs, EventId call) {
        auto& lastOnThread = m_processes[m_trace.tracks[thread].processId].lastOnThread;
        const auto own = lastOnThread.find(thread);
        NodeId previous = own != lastOnThread.end() ? own->second : kNoNode;
        NodeId ownPrevious = previous;
        for (const auto& [other, node] : lastOnThread) {
            if (endOf(node) <= relative(calledNs) &&
                (previous == kNoNode || std::pair(endOf(node), node) > std::pair(endOf(previous), previous)))
                previous = node;
        }
        double fromNs = previous != kNoNode ? endOf(previous) : m_hostBeginNs;
        const auto add = [&](double toNs, EventId owner, bool isOwnWork) {
            toNs = std::max(toNs, fromNs);
            const NodeId node = addNode({.startNs = fromNs,
                                         .durationNs = toNs - fromNs,
                                         .earliestNs = previous == kNoNode ? fromNs : -HUGE_VAL,
                                         .event = owner,
                                         .name = nameOf(owner, false),
                                         .kind = NodeKind::Host,
                                         .isOwnWork = isOwnWork,
                                         .isTraced = !isOwnWork || isBusyWithEvents(thread, fromNs, toNs)});
            if (previous != kNoNode) addEdge(previous);
            if (ownPrevious != kNoNode && ownPrevious != previous) addEdge(ownPrevious);
            ownPrevious = previous = node;
            fromNs = toNs;
        };
        const TimeRange gap{graph.originNs + std::llround(fromNs), calledNs};
        if (gap.lengthNs() > kShortHostNs) {
            for (const IdlePiece& piece : m_explainer.ownersOf(gap, thread, call))
                add(relative(piece.range.endNs), piece.owner,
                    piece.isRange ? 2 * piece.range.lengthNs() > m_events.durationNs[piece.owner] : piece.isOwnWork);
        }
        add(relative(endNs), call != kNoEvent ? m_explainer.outermostOperator(call) : kNoEvent, false);
        return lastOnThread[thread] = previous;
    }

    /// An edge that did not bind gets the usual delay of those that did.
    void measureLatencies(std::span<const HostCall> calls) {
        std::vector<double> launchesNs, gapsNs;
        for (const HostCall& call : calls) {
            for (const GpuIndex work : m_dependencies.workOf(call)) {
                const GpuIndex previous = m_dependencies.previous[work];
                if (previous == kNoWork || call.blocks != HostCall::Blocks::Never) continue;
                const std::int64_t sinceCallNs = rangeOf(work).beginNs - m_events.endNs(call.event),
                                   gapNs = rangeOf(work).beginNs - rangeOf(previous).endNs;
                if (sinceCallNs > kLongestLaunchNs && gapNs < kLongestLaunchNs)
                    gapsNs.push_back(static_cast<double>(gapNs));
                if (gapNs > kLongestLaunchNs / 3 && sinceCallNs < kLongestLaunchNs && call.workCount == 1)
                    launchesNs.push_back(static_cast<double>(sinceCallNs));
            }
        }
        if (!launchesNs.empty()) m_launchNs = median(std::move(launchesNs));
        if (!gapsNs.empty()) m_gapNs = std::max(0.0, median(std::move(gapsNs)));
    }

    void addCall(const HostCall& call, bool closesStep) {
        if (call.workCount == 0 && call.blocks == HostCall::Blocks::Never) return;
        const TimeRange range = m_events.range(call.event);
        const TrackId thread = m_events.track[call.event];
        const bool blocks = call.blocks != HostCall::Blocks::Never;
        const NodeId issue = addHost(
            thread, range.beginNs, blocks ? std::min(range.endNs, range.beginNs + kIssueNs) : range.endNs, call.event);
        for (const GpuIndex work : m_dependencies.workOf(call)) addWork(work, call, issue);
        if (!blocks) return;
        const auto awaited = Dependencies::linksOf(m_dependencies.hostWaits, &call - m_dependencies.calls.data());
        const double returnedNs = relative(range.endNs);
        double readyNs = endOf(issue), earliestNs = -HUGE_VAL;
        for (const auto& link : awaited) {
            const double endNs = std::min(returnedNs, relative(rangeOf(link.awaited).endNs));
            readyNs = std::max(readyNs, endNs);
            if (nodeOf(link.awaited) == kNoNode) earliestNs = std::max(earliestNs, endNs);
        }
        if (returnedNs <= m_gpuBeginNs)
            earliestNs = readyNs = std::max(readyNs, returnedNs); // It waited for work before these steps.
        const bool isOwnTime = call.workCount > 0 || m_events.kind[call.event] == Kind::Frees;
        const double ownNs = std::clamp(returnedNs - readyNs, 0.0, isOwnTime ? HUGE_VAL : kLongestReturnNs);
        const NodeId node = addNode({.startNs = returnedNs - ownNs,
                                     .durationNs = ownNs,
                                     .earliestNs = earliestNs,
                                     .event = call.event,
                                     .name = nameOf(call.event, false),
                                     .kind = NodeKind::Return});
        addEdge(issue);
        const Reason reason = call.blocks == HostCall::Blocks::OnFullQueue ? Reason::FullQueue
                              : closesStep                                 ? Reason::ClosingWait
                                                                           : Reason::Wait;
        for (const auto& link : awaited) {
            if (const NodeId from = nodeOf(link.awaited); from != kNoNode)
                addEdge(from, std::min(0.0, returnedNs - endOf(from)), reason);
        }
        m_processes[m_trace.tracks[thread].processId].lastOnThread[thread] = node;
    }

    void addSpin(const Spin& spin, TrackId thread, bool closesStep) {
        const NodeId issue = addHost(thread, spin.range.beginNs, spin.range.beginNs, kNoEvent);
        const double returnedNs = std::max(relative(spin.range.endNs), endOf(issue));
        const double readyNs = std::clamp(relative(rangeOf(spin.awaited).endNs), endOf(issue), returnedNs);
        const NodeId awaited = nodeOf(spin.awaited);
        const NodeId node = addNode({.startNs = readyNs,
                                     .durationNs = returnedNs - readyNs,
                                     .earliestNs = awaited == kNoNode ? readyNs : -HUGE_VAL,
                                     .event = spin.poll,
                                     .name = nameOf(spin.poll, false),
                                     .kind = NodeKind::Return});
        addEdge(issue);
        if (awaited != kNoNode)
            addEdge(awaited, std::min(0.0, returnedNs - endOf(awaited)),
                    closesStep ? Reason::ClosingWait : Reason::Wait);
        m_processes[m_trace.tracks[thread].processId].lastOnThread[thread] = node;
    }

    void addWork(GpuIndex work, const HostCall& call, NodeId issue) {
        const GpuEvent& gpu = m_trace.gpuEvents[work];
        const TimeRange range = rangeOf(work);
        const double startNs = relative(range.beginNs);
        const NodeKind kind = m_meaning.categoryIdOf(gpu) == m_communication ? NodeKind::Communication
                              : m_events.role[gpu.event] == Role::Memcpy     ? NodeKind::Copy
                                                                             : NodeKind::Compute;
        const NodeId node = addNode({.startNs = startNs,
                                     .durationNs = static_cast<double>(range.lengthNs()),
                                     .earliestNs = std::min(startNs, m_gpuBeginNs),
                                     .event = gpu.event,
                                     .work = work,
                                     .name = nameOf(gpu.event, true),
                                     .kind = kind});
        m_candidates.clear();
        // A graph's first kernels start while its call still runs.
        const double callNs = static_cast<double>(m_events.durationNs[call.event]);
        const bool isGraph = m_events.kind[call.event] == Kind::LaunchesGraph && call.blocks == HostCall::Blocks::Never;
        m_candidates.push_back(
            {issue, isGraph ? std::min(m_launchNs, static_cast<double>(kLongestLaunchNs) / 2 - callNs) : m_launchNs,
             Reason::Launch});
        follow(m_dependencies.previous[work], node);
        for (const auto& link : Dependencies::linksOf(m_dependencies.streamWaits, work)) follow(link.awaited, node);
        const auto excessOf = [&](const Candidate& one) { return startNs - endOf(one.from) - one.usualNs; };
        const Candidate* binding = &*std::ranges::min_element(m_candidates, {}, excessOf);
        if (startNs - graph.nodes[node].earliestNs < excessOf(*binding)) binding = nullptr;
        for (const Candidate& one : m_candidates) {
            // The driver stages a pageable copy before it starts.
            const double longestNs = one.reason == Reason::Launch && call.blocks == HostCall::Blocks::InCopy
                                         ? callNs + kLongestLatencyNs
                                         : std::max(0.0, one.usualNs) + kLongestLatencyNs;
            addEdge(one.from, std::min(startNs - endOf(one.from), &one == binding ? longestNs : one.usualNs),
                    one.reason);
        }
        m_nodeOfWork[work] = node;
        if (m_meaning.stepOf(gpu) == static_cast<std::int32_t>(graph.periods.back().step)) {
            const auto [entry, isNew] = m_lastOfStep.try_emplace(m_events.track[gpu.event], node);
            if (endOf(node) > endOf(entry->second)) entry->second = node;
        }
    }

    /// Work whose launch the trace lacks has no node: it lengthens the edge, or else it fixes the earliest start.
    void follow(GpuIndex awaited, NodeId node) {
        constexpr int kMostSkipped = 64;
        if (awaited == kNoWork) return;
        const double endNs = relative(rangeOf(awaited).endNs);
        GpuIndex known = awaited;
        for (int i = 0; i < kMostSkipped && known != kNoWork && m_trace.gpuEvents[known].launch == kNoEvent; ++i)
            known = m_dependencies.previous[known];
        if (const NodeId from = known != kNoWork ? nodeOf(known) : kNoNode; from != kNoNode)
            return m_candidates.push_back({from, m_gapNs + endNs - endOf(from), Reason::Stream});
        double& earliestNs = graph.nodes[node].earliestNs;
        earliestNs = std::max(earliestNs, std::min(endNs + m_gapNs, graph.nodes[node].startNs));
    }

    struct Candidate {
        NodeId from;
        double usualNs;
        Reason reason;
    };

    const Interpretation& m_meaning;
    const Trace& m_trace = m_meaning.trace();
    const EventColumns& m_events = m_trace.events;
    const Dependencies& m_dependencies = m_meaning.dependencies();
    const CategoryId m_communication = m_meaning.categoryNamed("communication");
    IdleExplainer m_explainer;
    std::vector<NodeId> m_nodeOfWork;
    std::unordered_map<StringId, StringId> m_names;
    std::vector<Candidate> m_candidates;
    std::map<TrackId, NodeId> m_lastOfStep;
    double m_launchNs = 2000, m_gapNs = 1200; ///< As on an H100, until the trace shows its own.

    // Of the present run of steps that follow one another.
    NodeId m_runStart = 0;
    std::unordered_map<StringId, Process> m_processes;
    std::int64_t m_nextCallNs = 0;
    double m_hostBeginNs = 0, m_gpuBeginNs = 0;
    bool m_hostLeads = false;
};

/// An interruption that the first steps lack may still be what a change is about.
void addInterruptedSteps(const Interpretation& meaning, Phase phase, GraphBuilder& builder) {
    constexpr std::size_t kMostGroups = 4;
    const Account& account = meaning.account();
    std::vector<bool> isShown(account.groups.size());
    for (const Interruption& interruption : account.interruptions) {
        const std::size_t step = interruption.step, lastStep = builder.graph.periods.back().step;
        if (!interruption.isInStep || meaning.steps()[step].phase != phase || isShown[interruption.group]) continue;
        isShown[interruption.group] = true;
        if (step <= lastStep || interruption.group >= kMostGroups) continue;
        if (step - 1 > lastStep && meaning.steps()[step - 1].phase == phase) builder.addStep(step - 1);
        builder.addStep(step);
    }
}

} // namespace

StepGraph buildStepGraph(const Interpretation& meaning, const GraphRequest& request) {
    constexpr std::size_t kFewestSteps = 3, kHugeFactor = 5;
    const Trace& trace = meaning.trace();
    if (trace.gpuEvents.empty()) return {.obstacle = "it has no GPU work"};
    if (trace.hasRoundedTimes) return {.obstacle = "it does not say when its kernels ran"};
    if (!trace.hasLaunches) return {.obstacle = "it lacks the calls that launched its kernels"};
    std::vector<std::size_t> steps;
    for (std::size_t i = 0; i < meaning.steps().size(); ++i) {
        if (request.onlyStep ? i == request.onlyStep : meaning.steps()[i].phase == request.phase) steps.push_back(i);
    }
    if (steps.empty()) return {.obstacle = "it has no such steps"};
    GraphBuilder builder(meaning);
    StepGraph& graph = builder.graph;
    for (const std::size_t step : steps) {
        if (graph.nodes.size() > request.mostNodes * (graph.periods.size() < kFewestSteps ? kHugeFactor : 1)) break;
        builder.addStep(step);
    }
    graph.firstSteps = graph.periods.size();
    if (request.addsInterruptions && !request.onlyStep && graph.firstSteps > kFewestSteps)
        addInterruptedSteps(meaning, request.phase, builder);
    return std::move(graph);
}

} // namespace ks
