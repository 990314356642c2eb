#include "model/analysis/replay/outlook.h"

#include <algorithm>
#include <map>

namespace ks {
namespace {

constexpr std::size_t kMostStreams = 3;

std::vector<Outlook::Lane> streamsOf(const Trace& trace, const RankReplay& timing, std::size_t period,
                                     std::int64_t beginNs) {
    const StepGraph& graph = *timing.graph;
    const double fromNs = timing.replay.beginOf(graph, period);
    const auto placed = [&](double ns) { return beginNs + std::llround((ns - fromNs) * timing.scenario.scale); };
    std::map<TrackId, std::pair<double, Outlook::Lane>> byStream;
    for (NodeId node = 0; node < graph.nodes.size(); ++node) {
        const StepGraph::Node& one = graph.nodes[node];
        if (one.step != period || !isOnGpu(one.kind) || timing.scenario.durationsNs[node] == 0) continue;
        const EventId event = trace.gpuEvents[one.work].event;
        auto& [busyNs, lane] = byStream[trace.events.track[event]];
        busyNs += timing.scenario.durationsNs[node];
        lane.push_back(
            {{placed(timing.replay.startsNs[node]), placed(timing.replay.endsNs[node])}, PathKind::Gpu, event});
    }
    std::vector<Outlook::Lane> lanes;
    while (!byStream.empty() && lanes.size() < kMostStreams) {
        const auto busiest =
            std::ranges::max_element(byStream, {}, [](const auto& entry) { return entry.second.first; });
        std::ranges::sort(lanes.emplace_back(std::move(byStream.extract(busiest).mapped().second)), {},
                          [](const Outlook::Span& span) { return span.range.beginNs; });
    }
    return lanes;
}

} // namespace

Outlook outlookOf(const Interpretation& meaning, const Filter& filter, const Changes& changes) {
    const Phase phase = judgedPhase(meaning, filter);
    const auto model =
        filter.step ? std::make_shared<const StepModel>(meaning, phase, filter.step) : StepModel::of(meaning, phase);
    RankReplay timing;
    Outlook outlook{model->unchanged(), model->predict(meaning, changes, &timing), !changes.empty()};
    if (model->graph().nodes.empty()) return outlook;
    outlook.step = meaning.steps()[model->graph().periods[model->period()].step].period;
    std::int64_t reachedNs = outlook.step.beginNs;
    for (const CriticalPath::Piece& piece : outlook.unchanged.path.pieces) {
        const TimeRange range{std::max(reachedNs, piece.measured.beginNs), piece.measured.endNs};
        if (range.lengthNs() <= 0) continue;
        outlook.path.push_back(
            {range, piece.kind, piece.work != kNoWork ? meaning.trace().gpuEvents[piece.work].event : piece.event});
        reachedNs = range.endNs;
    }
    if (timing.graph == nullptr || !outlook.hasChanges) return outlook;
    outlook.changedStep = {outlook.step.beginNs,
                           outlook.step.beginNs +
                               std::llround(timing.replay.lengthsNs(*timing.graph, timing.scenario)[model->period()])};
    outlook.changedStreams = streamsOf(meaning.trace(), timing, model->period(), outlook.step.beginNs);
    return outlook;
}

} // namespace ks
