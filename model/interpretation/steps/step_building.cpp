// Makes steps of a candidate's ranges or passes, and gives each its GPU work.

#include "model/core/nearby_search.h"
#include "model/core/text/text.h"
#include "model/interpretation/steps/accounting.h"
#include "model/interpretation/steps/candidates.h"
#include "model/interpretation/steps/periods.h"
#include "model/interpretation/steps/phases.h"
#include "model/interpretation/steps/server_steps.h"
#include "model/trace/time_ranges.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace ks {
namespace {

/// A range, and the step that it is part of.
using Marked = std::vector<std::pair<TimeRange, std::int32_t>>;

std::int32_t stepAt(const Marked& marked, std::int64_t timeNs, NearbySearch& search) {
    const std::size_t after = search(marked, [&](const auto& entry) { return entry.first.beginNs <= timeNs; });
    return after > 0 && timeNs <= marked[after - 1].first.endNs ? marked[after - 1].second : kOutsideSteps;
}

StringId processOf(const Trace& trace, EventId id) { return trace.tracks[trace.events.track[id]].processId; }

/// A launch goes by the ranges of its own process, if that has any.
void assignWork(const StepEvidence& evidence, const std::map<StringId, Marked>& byProcess, const Marked& everywhere,
                bool byOwnTime, Steps& steps) {
    const Trace& trace = evidence.trace;
    steps.ofGpuEvent.reserve(trace.gpuEvents.size());
    // A compiler's trials are no step's work, unless the program's own marks say so.
    const std::vector<TimeRange> compiling =
        steps.source == StepSource::Detected ? timesOfKind(trace, Kind::Compiles) : std::vector<TimeRange>();
    NearbySearch search;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        evidence.progress.checkCancel();
        const EventId anchor = byOwnTime ? gpu.event : gpu.launch != kNoEvent ? gpu.launch : gpu.launcher;
        if (anchor == kNoEvent || holdsTime(compiling, trace.events.startNs[anchor])) {
            steps.ofGpuEvent.push_back(kOutsideSteps);
            continue;
        }
        const auto own = byProcess.find(processOf(trace, anchor));
        const Marked& marked = own != byProcess.end() ? own->second : everywhere;
        steps.ofGpuEvent.push_back(stepAt(marked, trace.events.startNs[anchor], search));
    }
}

/// A server samples its tokens after the range of its model's pass, and that work is the step's too.
TimeRange withTrailingWork(const StepEvidence& evidence, TimeRange range, std::int64_t nextBeginNs) {
    const EventColumns& events = evidence.trace.events;
    const Flat<HostCall>& calls = evidence.dependencies.calls;
    const auto from = [&](std::int64_t timeNs) {
        return std::ranges::lower_bound(calls, timeNs, {},
                                        [&](const HostCall& call) { return events.startNs[call.event]; });
    };
    const auto gpuNsOf = [&](auto first, auto last) {
        std::int64_t totalNs = 0;
        for (; first < last; ++first) {
            for (const GpuIndex work : evidence.dependencies.workOf(*first))
                totalNs += events.durationNs[evidence.trace.gpuEvents[work].event];
        }
        return totalNs;
    };
    const auto first = from(range.endNs), last = from(nextBeginNs);
    const std::int64_t ownNs = gpuNsOf(from(range.beginNs), first);
    if (first >= last || 4 * gpuNsOf(first, last) > ownNs) return range;
    constexpr std::int64_t kLongestPauseNs = 5'000'000; // After that the program waits for a request, or has ended.
    for (auto call = first; call < last && events.startNs[call->event] - range.endNs < std::max(kLongestPauseNs, ownNs);
         ++call)
        range.endNs = std::min(nextBeginNs, std::max(range.endNs, events.endNs(call->event)));
    return range;
}

/// Merged ranks each mark the same step.
Steps stepsOfRanges(const StepEvidence& evidence, const std::vector<EventId>& ranges, StepSource source, bool extends) {
    const Trace& trace = evidence.trace;
    Steps steps{.source = source};
    std::map<std::pair<StringId, StringId>, std::size_t> repeats;     // By process and name.
    std::map<std::pair<StringId, std::size_t>, std::int32_t> indexOf; // By name and repeat.
    std::map<StringId, Marked> byProcess;
    Marked everywhere;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        const EventId id = ranges[i];
        const StringId name = trace.events.name[id];
        const TimeRange range =
            !extends ? trace.events.range(id)
                     : withTrailingWork(evidence, trace.events.range(id),
                                        i + 1 < ranges.size() ? trace.events.startNs[ranges[i + 1]] : INT64_MAX);
        const auto [entry, isNew] =
            indexOf.try_emplace({name, repeats[{processOf(trace, id), name}]++}, steps.all.size());
        if (isNew)
            steps.all.push_back(
                {.name = std::string(trace.nameOf(id)), .range = range, .thread = trace.events.track[id]});
        std::int64_t& endNs = steps.all[entry->second].range.endNs;
        endNs = std::max(endNs, range.endNs);
        byProcess[processOf(trace, id)].push_back(everywhere.emplace_back(range, entry->second));
    }
    assignWork(evidence, byProcess, everywhere, trace.origin.drawsStepsOnDevice, steps);
    return steps;
}

/// Ranges that share a name could not be told apart, or chosen.
void numberNamesakes(std::vector<Step>& steps) {
    std::map<std::string, std::size_t> counts;
    if (std::ranges::none_of(steps, [&](const Step& step) { return ++counts[step.name] > 1; })) return;
    for (std::size_t i = 0; i < steps.size(); ++i) steps[i].name += fmt::format(" #{}", i + 1);
}

void findPhasesOfRanges(const StepEvidence& evidence, const LaunchSequence& launches, std::vector<Step>& steps) {
    std::vector<Pass> passes;
    std::size_t at = 0;
    const auto advanceTo = [&](std::int64_t timeNs) {
        while (at < launches.size() && evidence.trace.events.startNs[launches[at].event] < timeNs) ++at;
        return at;
    };
    for (const Step& step : steps) {
        const std::size_t begin = advanceTo(step.range.beginNs), end = advanceTo(step.range.endNs);
        passes.push_back({begin, end, begin == end ? Phase::Other : Phase::Step});
    }
    if (!tellPrefillFromDecode(launches, passes)) return;
    for (std::size_t i = 0; i < steps.size(); ++i) steps[i].phase = passes[i].phase;
}

/// The tokens that go into a model are the indices of its first embedding.
void countTokens(const Trace& trace, const LaunchSequence& launches, const Pass& pass, Step& step) {
    constexpr std::size_t kMostLookedAt = 64;
    for (std::size_t i = pass.begin; i < std::min(pass.end, pass.begin + kMostLookedAt); ++i) {
        for (EventId id = trace.parents[launches[i].event]; id != kNoEvent && trace.events.role[id] == Role::Operator;
             id = trace.parents[id]) {
            if (trace.nameOf(id) != "aten::embedding") continue;
            const Operands operands = trace.operands[trace.operandsOf(id)];
            if (operands.inputs.size() < 2 || operands.inputs[1].tensors.empty()) return;
            const Tensor& indices = operands.inputs[1].tensors[0];
            step.tokens = indices.elements();
            if (indices.extents.size() == 2 || pass.phase == Phase::Decode)
                step.batch = indices.fromEnd(indices.extents.size() - 1);
            return;
        }
    }
}

Steps stepsOfPasses(const StepEvidence& evidence, const LaunchSequence& launches, const std::vector<Pass>& loop) {
    const Trace& trace = evidence.trace;
    const std::vector<Pass> passes = withGapsFilled(launches, loop);
    Steps steps{.source = StepSource::Detected};
    Marked marked;
    for (const Pass& pass : passes) {
        const HostLaunch& last = launches[pass.end - 1];
        const std::int64_t nextNs =
            pass.end < launches.size() ? trace.events.startNs[launches[pass.end].event] - 1 : INT64_MAX;
        const TimeRange range{trace.events.startNs[launches[pass.begin].event],
                              std::max(trace.events.startNs[last.event], std::min(last.endNs, nextNs))};
        marked.emplace_back(range, steps.all.size());
        steps.all.push_back({.range = range, .phase = pass.phase, .thread = trace.events.track[last.event]});
        if (pass.phase == Phase::Prefill || pass.phase == Phase::Decode)
            countTokens(trace, launches, pass, steps.all.back());
    }
    assignWork(evidence, {}, marked, evidence.dependencies.work.empty(), steps);
    return steps;
}

/// Before the first launch and after the last kernel, the trace shows only that it was cut there.
TimeRange spanOfWork(const StepEvidence& evidence) {
    const Trace& trace = evidence.trace;
    TimeRange span{INT64_MAX, INT64_MIN};
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (!trace.isPlaced(gpu.event)) continue;
        const EventId first = gpu.launch != kNoEvent && trace.isPlaced(gpu.launch) ? gpu.launch : gpu.event;
        span = {std::min({span.beginNs, trace.events.startNs[first], trace.events.startNs[gpu.event]}),
                std::max(span.endNs, trace.events.endNs(gpu.event))};
    }
    if (span.beginNs > span.endNs) return trace.activity;
    for (const EventId id : trace.events.idsOf({Kind::LoadsData})) {
        if (trace.isPlaced(id)) span.beginNs = std::min(span.beginNs, trace.events.startNs[id]);
    }
    return span;
}

Steps oneStep(const StepEvidence& evidence) {
    const Trace& trace = evidence.trace;
    const Flat<HostCall>& calls = evidence.dependencies.calls;
    return {.all = {{.name = "whole trace",
                     .range = spanOfWork(evidence),
                     .thread = calls.empty() ? 0 : trace.events.track[calls.back().event]}},
            .ofGpuEvent = Flat<std::int32_t>(trace.gpuEvents.size())};
}

Steps unmeasuredSteps(const StepEvidence& evidence, const StepCandidate& candidate,
                      std::optional<LaunchSequence>& launches) {
    const auto sequence = [&]() -> const LaunchSequence& { return launches ? *launches : launches.emplace(evidence); };
    if (candidate.source == StepSource::None) return oneStep(evidence);
    if (candidate.source == StepSource::Detected) return stepsOfPasses(evidence, sequence(), candidate.passes);
    // The ranges that the user names are taken as they are drawn.
    const bool wasFound = candidate.source == StepSource::Ranges && !candidate.tests.empty();
    Steps steps = stepsOfRanges(evidence, candidate.ranges, candidate.source, wasFound);
    if (!readServersRanges(evidence, steps) && steps.all.size() > 2)
        findPhasesOfRanges(evidence, sequence(), steps.all);
    if (steps.source == StepSource::Ranges) numberNamesakes(steps.all);
    return steps;
}

} // namespace

Steps stepsOf(const StepEvidence& evidence, const StepCandidate& candidate, std::optional<LaunchSequence>& launches) {
    Steps steps = unmeasuredSteps(evidence, candidate, launches);
    measurePeriods(evidence, steps);
    accountForTime(evidence, steps);
    for (std::size_t i = 0; steps.source == StepSource::Detected && i < steps.all.size(); ++i)
        steps.all[i].name = fmt::format("{} {}", nameOf(steps.all[i].phase), i + 1);
    return steps;
}

} // namespace ks
