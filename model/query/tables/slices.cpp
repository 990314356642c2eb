#include "model/query/tables/tables.h"

#include <algorithm>

namespace ks {
namespace {

struct SliceEntry {
    EventId event = kNoEvent;
    std::int32_t step = kOutsideSteps;
    bool waits = false;
};

/// A host runs ahead of its GPU, so its slices go by the steps' ranges on the host, and not by their periods.
std::int32_t stepOnHostAt(const std::vector<Step>& steps, std::int64_t timeNs) {
    const auto after = std::ranges::upper_bound(steps, timeNs, {}, [](const Step& step) { return step.range.beginNs; });
    const bool isInStep = after != steps.begin() && timeNs < after[-1].range.endNs;
    return isInStep ? static_cast<std::int32_t>(after - steps.begin() - 1) : kOutsideSteps;
}

std::vector<SliceEntry> listSlices(const QueriedTrace& source, const Progress& progress) {
    const EventColumns& events = source.trace().events;
    std::vector<bool> blocks(events.size());
    for (const HostCall& call : source.meaning.dependencies().calls)
        blocks[call.event] = call.blocks == HostCall::Blocks::InWait || call.blocks == HostCall::Blocks::InCopy;
    std::vector<SliceEntry> slices;
    for (EventId id = 0; id < events.size(); ++id) {
        progress.checkCancelAt(id);
        if (events.role[id] <= Role::Launch && source.sliceOf(id) == id)
            slices.push_back({id, stepOnHostAt(source.meaning.steps(), events.startNs[id]), blocks[id]});
    }
    return slices;
}

const char* kindOfSlice(Role role) {
    switch (role) {
    case Role::Step: return "step";
    case Role::Annotation: return "range";
    case Role::Python: return "python";
    case Role::Operator: return "operator";
    case Role::Launch: return "call";
    default: return "other";
    }
}

} // namespace

Relation slicesTable(const QueriedTrace& source) {
    using Row = const SliceEntry&;
    const Trace& trace = source.trace();
    const EventColumns& events = trace.events;
    const RowsOnDemand<SliceEntry> rows;
    return {
        .name = "slices",
        .help = "A row for each range, Python call, operator or call into the GPU's runtime, on the host.",
        .prepare = rows.madeBy([&source](const Progress& progress) { return listSlices(source, progress); }),
        .fields = {rows.field("id", "Its number.", &SliceEntry::event).sorted().idOf("slices"),
                   rows.field("name", "As in the file.", [&trace](Row row) { return trace.nameOf(row.event); })
                       .keyedBy(trace.strings.size(), rows.key([&events](Row row) { return events.name[row.event]; })),
                   rows.field("kind", "'step', 'range', 'python', 'operator', 'call' or 'other'.",
                              [&events](Row row) { return kindOfSlice(events.role[row.event]); }),
                   source.rankField(),
                   rows.field("thread", "The thread's id in the file.",
                              [&trace](Row row) {
                                  return trace.strings[trace.tracks[trace.events.track[row.event]].threadId];
                              }),
                   rows.field("start_ns", "Nanoseconds from the trace's start.",
                              [&source, &events](Row row) { return source.timeOf(events.startNs[row.event]); })
                       .indexed(),
                   rows.field("end_ns", "Nanoseconds from the trace's start.",
                              [&source, &events](Row row) { return source.timeOf(events.endNs(row.event)); })
                       .indexed(),
                   rows.field("duration_ns", "Nanoseconds, with its children.",
                              [&events](Row row) { return events.durationNs[row.event]; }),
                   rows.field("parent", "The id of the innermost slice round it on its thread.",
                              [&source, &trace](Row row) { return source.sliceOf(trace.parents[row.event]); })
                       .indexed()
                       .idOf("slices"),
                   rows.field(
                           "step", "The id of the step in which the host began it.",
                           [](Row row) { return row.step != kOutsideSteps ? std::optional(row.step) : std::nullopt; })
                       .keyedBy(source.meaning.steps().size() + 1, rows.key([](Row row) { return row.step + 1; }))
                       .idOf("steps"),
                   rows.field("waits", "1 for a call that waits for the GPU, or a copy that blocks; otherwise 0.",
                              &SliceEntry::waits),
                   rows.field("args", "Its arguments in the file, as JSON. Read one with args ->> 'name'.",
                              [read = source.argumentReader()](Row row) { return read(row.event); })},
        .idCount = events.size()};
}

} // namespace ks
