#include "model/interpretation/steps/steps.h"

#include "model/core/pattern.h"

#include <map>

namespace ks {
namespace {

std::vector<EventId> markersOf(const Trace& trace, const StepRule& rule, const Progress& progress) {
    const Pattern pattern(rule.ranges);
    std::vector<std::optional<bool>> matches(pattern.empty() ? 0 : trace.strings.size());
    const auto isMarker = [&](EventId id) {
        if (pattern.empty()) return trace.events.role[id] == Role::Step;
        if (trace.events.role[id] > Role::Launch ||
            trace.tracks[trace.events.track[id]].kind == TrackKind::StreamMarkers)
            return false;
        std::optional<bool>& known = matches[trace.events.name[id]];
        if (!known) known = pattern.foundIn(trace.nameOf(id));
        return *known;
    };
    std::vector<EventId> markers;
    for (EventId id = 0; id < trace.events.size(); ++id) {
        progress.checkCancelAt(id);
        if (isMarker(id) && trace.isPlaced(id)) markers.push_back(id);
    }
    std::ranges::sort(markers, {}, [&](EventId id) {
        return std::tuple(trace.events.startNs[id], trace.events.endNs(id), trace.nameOf(id));
    });
    return markers;
}

/// A marker, and the step that it is part of.
using Marked = std::vector<std::pair<TimeRange, std::int32_t>>;

std::int32_t stepAt(const Marked& marked, std::int64_t timeNs) {
    const auto after =
        std::ranges::upper_bound(marked, timeNs, {}, [](const auto& entry) { return entry.first.beginNs; });
    return after != marked.begin() && timeNs <= (after - 1)->first.endNs ? (after - 1)->second : kOutsideSteps;
}

} // namespace

Steps findSteps(const Trace& trace, const StepRule& rule, const Progress& progress) {
    const std::vector<EventId> markers = markersOf(trace, rule, progress);
    if (markers.empty())
        return {{{"whole trace", trace.activity}}, false, std::vector<std::int32_t>(trace.gpuEvents.size())};

    // Merged ranks each mark the same step, and a launch goes by the markers of its own process.
    const auto processOf = [&](EventId id) { return trace.tracks[trace.events.track[id]].processId; };
    Steps steps{.areFound = true};
    std::map<std::pair<StringId, StringId>, std::size_t> repeats;     // By process and name.
    std::map<std::pair<StringId, std::size_t>, std::int32_t> indexOf; // By name and repeat.
    std::map<StringId, Marked> byProcess;
    Marked everywhere;
    for (const EventId id : markers) {
        const StringId name = trace.events.name[id];
        const auto [entry, isNew] = indexOf.try_emplace({name, repeats[{processOf(id), name}]++}, steps.all.size());
        if (isNew) steps.all.push_back({std::string(trace.nameOf(id)), trace.events.range(id)});
        std::int64_t& endNs = steps.all[entry->second].range.endNs;
        endNs = std::max(endNs, trace.events.endNs(id));
        byProcess[processOf(id)].push_back(everywhere.emplace_back(trace.events.range(id), entry->second));
    }
    steps.ofGpuEvent.reserve(trace.gpuEvents.size());
    for (const GpuEvent& gpu : trace.gpuEvents) {
        progress.checkCancel();
        const EventId anchor = trace.origin.drawsStepsOnDevice ? gpu.event
                               : gpu.launch != kNoEvent        ? gpu.launch
                                                               : gpu.launcher;
        const auto own = anchor != kNoEvent ? byProcess.find(processOf(anchor)) : byProcess.end();
        steps.ofGpuEvent.push_back(anchor == kNoEvent ? kOutsideSteps
                                                      : stepAt(own != byProcess.end() ? own->second : everywhere,
                                                               trace.events.startNs[anchor]));
    }
    return steps;
}

} // namespace ks
