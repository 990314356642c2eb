// Reduces one rank's trace to what its job needs.

#include "model/analysis/ranks/ranks.h"
#include "model/analysis/trace_analysis.h"
#include "model/core/system/files.h"
#include "model/core/text/pattern.h"
#include "model/trace/short_name.h"
#include "model/trace/time_ranges.h"

#include <algorithm>
#include <unordered_map>

namespace ks {
namespace {

/// A few steps of a large model, and about 2 MB for each rank.
constexpr std::size_t kMostNodes = 24'000;
/// Of the owners of a step's idle time; the rest have slivers.
constexpr std::size_t kMostOwners = 12;

std::vector<RankSummary::StepDetails> detailsOf(const Interpretation& meaning, const StepBreakdown& breakdown) {
    const Trace& trace = meaning.trace();
    std::vector<RankSummary::StepDetails> details;
    for (const Step& step : meaning.steps())
        details.push_back({step.name, step.period.beginNs, step.range.beginNs, step.phase == breakdown.phase,
                           static_cast<double>(step.period.lengthNs())});
    const double share = 1 / static_cast<double>(std::max<std::size_t>(1, breakdown.deviceCount));
    for (const StepSplit& split : breakdown.steps) details[split.step].hostNs += share * split.hostNs();
    for (const IdleOwner& owner : breakdown.owners) {
        for (const auto& [step, ns] : owner.nsByStep) {
            std::map<std::string, double>& byOwner = details[step].byOwner;
            if (owner.cause > IdleCause::Synchronisation) break;
            byOwner[owner.name] += share * ns;
            if (byOwner.size() > kMostOwners)
                byOwner.erase(std::ranges::min_element(byOwner, {}, [](const auto& entry) { return entry.second; }));
        }
    }
    const CategoryId communication = meaning.categoryNamed("communication");
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (meaning.stepOf(gpu) == kOutsideSteps || meaning.categoryIdOf(gpu) == communication) continue;
        RankSummary::StepDetails& step = details[meaning.stepOf(gpu)];
        const auto& grid = trace.geometries[gpu.geometry].grid;
        step.byCategory[meaning.categoryOf(gpu).name] +=
            share * static_cast<double>(trace.events.durationNs[gpu.event]);
        step.size += std::max(meaning.creditOf(gpu).flops, 1.0 * grid[0] * std::max(1, grid[1]) * std::max(1, grid[2]));
        ++step.launches;
    }
    return details;
}

std::vector<RankSummary::Activity> activityOf(const Interpretation& meaning) {
    constexpr std::int64_t kMostStretches = 8000;
    const Trace& trace = meaning.trace();
    const std::int64_t finestNs = trace.activity.lengthNs() / kMostStretches + 1;
    const CategoryId communication = meaning.categoryNamed("communication");
    std::vector<RankSummary::Activity> all;
    std::int64_t busyNs = 0;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (meaning.categoryIdOf(gpu) == communication || !trace.isPlaced(gpu.event)) continue;
        const TimeRange range = trace.events.range(gpu.event);
        if (all.empty() ||
            (range.beginNs > all.back().range.endNs && range.beginNs - all.back().range.beginNs > finestNs)) {
            all.push_back({{range.beginNs, range.beginNs}});
            busyNs = 0;
        }
        TimeRange& stretch = all.back().range;
        busyNs += std::max<std::int64_t>(0, range.endNs - std::max(range.beginNs, stretch.endNs));
        stretch.endNs = std::max(stretch.endNs, range.endNs);
        all.back().busyShare = static_cast<float>(percentOf(busyNs, stretch.lengthNs()) / 100);
    }
    all.shrink_to_fit();
    return all;
}

void measureExposure(const Interpretation& meaning, std::vector<RankSummary::Call>& calls) {
    const Trace& trace = meaning.trace();
    const CategoryId communication = meaning.categoryNamed("communication");
    std::vector<TimeRange> computing;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (!calls.empty() && meaning.categoryIdOf(gpu) != communication &&
            trace.events.role[gpu.event] != Role::Memcpy)
            addToUnion(computing, trace.events.range(gpu.event));
    }
    const WindowClock clock(std::move(computing));
    for (RankSummary::Call& call : calls) {
        const std::int64_t hiddenNs = clock.at(call.endNs) - clock.at(call.endNs - std::llround(call.durationNs));
        call.exposedShare = 1 - static_cast<double>(hiddenNs) / std::max(1.0, call.durationNs);
    }
}

std::vector<RankSummary::Call> callsOf(const Interpretation& meaning, const StepGraph& graph) {
    const Trace& trace = meaning.trace();
    const bool hasMarkers = meaning.loop().source == StepSource::Markers;
    std::unordered_map<GpuIndex, NodeId> nodes;
    for (NodeId node = 0; node < graph.nodes.size(); ++node) {
        if (graph.nodes[node].kind == StepGraph::Kind::Communication) nodes[graph.nodes[node].work] = node;
    }
    const CategoryId communication = meaning.categoryNamed("communication");
    std::vector<RankSummary::Call> calls;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (meaning.categoryIdOf(gpu) != communication || (hasMarkers && meaning.stepOf(gpu) == kOutsideSteps))
            continue;
        const auto work = static_cast<GpuIndex>(trace.indexOf(gpu));
        const std::optional<Collective>& stated = meaning.workOf(gpu).collective;
        calls.push_back({stated ? *stated : Collective{shortName(trace.nameOf(gpu.event))},
                         hasMarkers ? meaning.steps()[meaning.stepOf(gpu)].name : "",
                         static_cast<double>(trace.events.durationNs[gpu.event]), trace.events.endNs(gpu.event),
                         meaning.stepOf(gpu), work, nodes.contains(work) ? nodes[work] : kNoNode});
    }
    measureExposure(meaning, calls);
    return calls;
}

} // namespace

std::optional<int> rankOf(const Trace& trace) {
    static const Pattern rankInName(R"(rank[-_]?(\d{1,7}))", Pattern::Case::Ignored);
    const std::string number = rankInName.capture(Path(trace.source).filename().string());
    return trace.rank || number.empty() ? trace.rank : std::stoi(number);
}

RankSummary summariseRank(const Interpretation& meaning, const Progress& progress, const JobQuestion& question) {
    const Trace& trace = meaning.trace();
    const Filter filter{.phase = question.phase};
    const StepBreakdown breakdown = breakDownSteps(meaning, filter, progress);
    RankSummary rank{trace.source, rankOf(trace), trace.worldSize, trace.eventsInFile,
                     summarise(meaning, filter, progress)};
    for (const StepSplit& split : breakdown.steps) {
        if (split.phase != breakdown.phase) continue;
        if (rank.steps.empty() || rank.steps.back().step != split.step)
            rank.steps.push_back({{}, split.step, 0, split.name, split.mark});
        rank.steps.back().add(split, 1 / static_cast<double>(breakdown.deviceCount));
    }
    StepGraph graph = buildStepGraph(meaning, {.phase = breakdown.phase, .mostNodes = kMostNodes});
    graph.nodes.shrink_to_fit();
    graph.edges.shrink_to_fit();
    rank.graph = std::make_shared<const StepGraph>(std::move(graph));
    if (!question.changes.empty())
        rank.unusedChanges = applyChanges(meaning, *rank.graph, question.changes,
                                          rank.changed.emplace(Scenario::asMeasured(*rank.graph)));
    rank.calls = callsOf(meaning, *rank.graph);
    rank.details = detailsOf(meaning, breakdown);
    rank.activity = activityOf(meaning);
    rank.hasMarkers = meaning.loop().source == StepSource::Markers;
    rank.account = meaning.account();
    rank.account.interruptions = {};
    rank.loop = breakdown.loop;
    rank.mean = breakdown.mean;
    rank.phases = breakdown.phases;
    rank.diagnosis = diagnose(meaning, filter, breakdown, findKernelFaults(meaning, filter, progress));
    for (Finding& finding : rank.diagnosis.findings) {
        // The job's replay needs the change as lengths of this rank's own nodes.
        applyChanges(meaning, *rank.graph, finding.change,
                     rank.mended[finding.kind] = Scenario::asMeasured(*rank.graph));
        std::tie(finding.kernels, finding.event, finding.stepSavingNs) = std::tuple(nullptr, kNoEvent, std::nullopt);
        finding.change.savingsNs.assign(finding.change.savingsNs.size(), std::make_shared<const std::vector<float>>());
    }
    rank.notes = trace.notes;
    std::ranges::copy(rank.diagnosis.notes, std::back_inserter(rank.notes));
    return rank;
}

} // namespace ks
