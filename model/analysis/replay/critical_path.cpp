#include "model/analysis/replay/critical_path.h"

#include <algorithm>

namespace ks {
namespace {

PathKind pathKindOf(StepGraph::Kind kind) {
    switch (kind) {
    case StepGraph::Kind::Host: return PathKind::Host;
    case StepGraph::Kind::Compute: return PathKind::Gpu;
    case StepGraph::Kind::Communication: return PathKind::Communication;
    case StepGraph::Kind::Copy: return PathKind::Copies;
    default: return PathKind::Latency;
    }
}

const char* labelOf(StepGraph::Reason reason) {
    return reason == StepGraph::Reason::Launch   ? "from a call to its kernel"
           : reason == StepGraph::Reason::Stream ? "between queued kernels"
                                                 : "behind earlier work";
}

} // namespace

double CriticalPath::timeOf(PathKind kind) const {
    double totalNs = 0;
    for (const Part& part : parts) totalNs += part.kind == kind ? part.timeNs : 0;
    return totalNs;
}

Limit CriticalPath::limit() const {
    const double timesNs[] = {timeOf(PathKind::Gpu) + timeOf(PathKind::Latency), timeOf(PathKind::Host),
                              timeOf(PathKind::Communication), timeOf(PathKind::Copies)};
    return parts.empty() ? Limit::Unknown : static_cast<Limit>(std::ranges::max_element(timesNs) - timesNs);
}

CriticalPath criticalPathOf(std::span<const RankReplay> ranks, std::size_t rank, std::size_t period) {
    const RankReplay& last = ranks[rank];
    NodeId node = last.graph->periods[period].end;
    const double beginNs = last.replay.beginOf(*last.graph, period) + last.clockNs, scale = last.scenario.scale;
    double nowNs = last.replay.endsNs[node] + last.clockNs;
    CriticalPath path{last.graph->periods[period].name, std::max(0.0, nowNs - beginNs) * scale};
    std::map<std::pair<PathKind, std::string>, std::pair<CriticalPath::Part, double>> parts; // With the longest piece.
    const auto takeFrom = [&](double fromNs, CriticalPath::Piece piece, std::string_view name) {
        fromNs = std::max(fromNs + ranks[rank].clockNs, beginNs);
        if (fromNs >= nowNs) return;
        piece.timeNs = (std::exchange(nowNs, fromNs) - fromNs) * scale;
        piece.rank = rank;
        path.pieces.push_back(piece);
        auto& [part, longestNs] = parts[{piece.kind, ranks[rank].label + std::string(name)}];
        part.timeNs += piece.timeNs;
        ++part.count;
        if (piece.timeNs > longestNs) std::tie(longestNs, part.event) = std::pair(piece.timeNs, piece.event);
    };
    while (nowNs > beginNs) {
        if (const auto other = ranks[rank].awaited.find(node); other != ranks[rank].awaited.end())
            std::tie(rank, node) = other->second;
        const StepGraph& graph = *ranks[rank].graph;
        const Replay& replay = ranks[rank].replay;
        const StepGraph::Node& one = graph.nodes[node];
        const auto at = [&](double timeNs) { return graph.originNs + std::llround(timeNs); };
        takeFrom(replay.startsNs[node],
                 {pathKindOf(one.kind), 0, {at(one.startNs), at(one.startNs + one.durationNs)}, one.event, one.work},
                 graph.names[one.name]);
        const std::uint32_t edge = replay.binding[node];
        if (edge == kNoNode) {
            takeFrom(-HUGE_VAL, {.measured = {at(one.startNs), at(one.startNs)}}, labelOf(StepGraph::Reason::Order));
            break;
        }
        node = graph.edges[edge].from;
        takeFrom(replay.endsNs[node], {.measured = {at(one.startNs - graph.edges[edge].delayNs), at(one.startNs)}},
                 labelOf(graph.edges[edge].reason));
    }
    std::ranges::reverse(path.pieces);
    for (auto& [key, entry] : parts) {
        std::tie(entry.first.kind, entry.first.name) = key;
        path.parts.push_back(std::move(entry.first));
    }
    std::ranges::stable_sort(path.parts, std::greater(), &CriticalPath::Part::timeNs);
    return path;
}

} // namespace ks
