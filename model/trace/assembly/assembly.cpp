#include "model/trace/assembly/assembly.h"

#include "model/core/text.h"
#include "model/core/units.h"

#include <algorithm>
#include <unordered_map>

namespace ks {
namespace {

std::vector<TrackLabels> labelTracks(const RawTrace& raw) {
    std::unordered_map<StringId, TrackLabels> processes;
    std::vector<TrackLabels> labels(raw.tracks.size());
    for (const RawTrace::Label& label : raw.labels) {
        const std::string_view text = trimmed(raw.strings[label.text]);
        TrackLabels& process = processes[raw.tracks[label.track].process];
        switch (label.kind) {
        case RawTrace::LabelKind::ProcessName: process.processName = text; break;
        case RawTrace::LabelKind::ProcessLabel: process.processLabel = text; break;
        case RawTrace::LabelKind::ProcessOrder: process.processOrder = parseNumber(text); break;
        case RawTrace::LabelKind::ThreadName: labels[label.track].threadName = text; break;
        case RawTrace::LabelKind::ThreadOrder: labels[label.track].threadOrder = parseNumber(text); break;
        }
    }
    for (TrackId id = 1; id < labels.size(); ++id) {
        const TrackLabels& process = processes[raw.tracks[id].process];
        labels[id].processName = process.processName;
        labels[id].processLabel = process.processLabel;
        labels[id].processOrder = process.processOrder;
    }
    return labels;
}

/// A recorder that lost a timestamp writes zero. That shows as events at zero, far from all the others.
void setAsideEventsAtZero(Assembly& assembly) {
    EventColumns& events = assembly.trace.events;
    std::vector<EventId> atZero;
    TimeRange others{INT64_MAX, INT64_MIN};
    for (EventId id = 0; id < events.size(); ++id) {
        if (events.role[id] == Role::Hidden) continue;
        if (events.startNs[id] == 0)
            atZero.push_back(id);
        else
            others = {std::min(others.beginNs, events.startNs[id]), std::max(others.endNs, events.endNs(id))};
    }
    constexpr std::int64_t kMinuteNs = 60'000'000'000;
    const bool farApart =
        others.beginNs != INT64_MAX && others.beginNs > kMinuteNs && others.beginNs / 10 > others.lengthNs();
    if (!farApart || std::ranges::any_of(atZero, [&](EventId id) { return events.endNs(id) > others.beginNs / 2; }))
        return;
    assembly.dropsEventsAtZero = true;
    if (atZero.size() == 1) {
        assembly.note("zero_timestamp", "A lone event at time zero, far from all others, was dropped", atZero);
        events.role[atZero.front()] = Role::Hidden;
    } else {
        assembly.note("events_at_zero",
                      "Events at time zero, far from all others, count in totals but cannot be placed on the timeline, "
                      "so busy time is doubtful",
                      atZero);
    }
}

/// Analysis adds durations freely; this makes that safe.
void requireSummableDurations(const EventColumns& events) {
    std::int64_t totalNs = 0;
    for (const std::int64_t durationNs : events.durationNs) totalNs = saturatingAdd(totalNs, durationNs);
    if (totalNs > INT64_MAX / 2) throw Error("its events last more than a century in all, the limit");
}

void findSteps(Trace& trace) {
    for (EventId id = 0; id < trace.events.size(); ++id) {
        if (trace.events.role[id] != Role::Step || !trace.isPlaced(id)) continue;
        trace.steps.push_back({std::string(trace.nameOf(id)), trace.events.range(id)});
    }
    std::ranges::sort(trace.steps, {},
                      [](const Step& step) { return std::tie(step.range.beginNs, step.range.endNs, step.name); });
    trace.marksSteps = !trace.steps.empty();
    if (!trace.marksSteps) trace.steps.push_back({"whole trace", trace.activity});
}

} // namespace

void Assembly::note(std::string kind, std::string_view what, const std::vector<EventId>& events) {
    if (events.empty()) return;
    const EventId first =
        std::ranges::min(events, {}, [&](EventId id) { return std::pair(trace.events.startNs[id], trace.nameOf(id)); });
    trace.notes.push_back(makeNote(std::move(kind), what, events.size(), trace.describe(first)));
}

Trace assembleTrace(RawTrace raw, const CategoryRules& rules, const Progress& progress) {
    Assembly assembly{.labels = labelTracks(raw), .progress = progress};
    Trace& trace = assembly.trace;
    trace.eventsInFile = raw.end.event;
    trace.rank = raw.rank;
    trace.worldSize = raw.worldSize;
    trace.notes = raw.faults.notes();
    trace.notes.insert(trace.notes.end(), raw.notes.begin(), raw.notes.end());
    trace.strings = std::move(raw.strings);
    trace.events = std::move(raw.events);
    trace.arguments = std::move(raw.arguments);
    trace.geometries = std::move(raw.geometries);
    trace.categories = rules.categories();
    assembly.device.resize(raw.tracks.size());
    assembly.raw = std::move(raw);

    applyDialect(assembly);
    pairEdges(assembly);
    progress.report(0.1);
    setAsideEventsAtZero(assembly);
    progress.checkCancel();
    requireSummableDurations(trace.events);
    buildTracks(assembly);
    progress.report(0.5);
    findSteps(trace);
    resolveFlows(assembly);
    progress.report(0.7);
    linkGpuEvents(assembly, rules);
    creditModelledWork(assembly);
    noteDoubts(assembly);
    progress.report(1);
    return std::move(trace);
}

} // namespace ks
