#include "model/query/tables/tables.h"

#include <algorithm>

namespace ks {

Relation countersTable(const QueriedTrace& source) {
    const Trace& trace = source.trace();
    const auto tracks = std::make_shared<std::vector<const Track*>>();
    for (const Track& track : trace.tracks) {
        if (!track.samples.empty()) tracks->push_back(&track);
    }
    const auto firstOf = [](const Track* track) { return track->samples.data(); };
    std::ranges::sort(*tracks, {}, firstOf);
    const auto placeOf = [&trace, tracks, firstOf](std::size_t row) {
        return static_cast<std::uint32_t>(std::ranges::upper_bound(*tracks, &trace.samples[row], {}, firstOf) -
                                          tracks->begin() - 1);
    };
    const auto trackOf = [tracks, placeOf](std::size_t row) -> const Track& { return *(*tracks)[placeOf(row)]; };
    return {.name = "counters",
            .help = "A row for each sample of a counter. It holds until the next.",
            .prepare = [&trace](const Progress&) { return trace.samples.size(); },
            .fields = {fieldOf("name", "The counter's.",
                               [trackOf](std::size_t row) { return std::string_view(trackOf(row).name); })
                           .keyedBy(tracks->size(), placeOf),
                       source.rankField(),
                       fieldOf("device", "The GPU's number, for a counter of its hardware.",
                               [&trace, trackOf](std::size_t row) {
                                   const std::optional<Sampling>& sampling = trackOf(row).sampling;
                                   return sampling ? std::optional(trace.devices[sampling->device].id) : std::nullopt;
                               }),
                       fieldOf("start_ns", "Nanoseconds from the trace's start.",
                               [&source](std::size_t row) { return source.timeOf(source.trace().samples[row].timeNs); })
                           .indexed(),
                       fieldOf("value",
                               "In the counter's unit. A GPU's totals are for each nanosecond, so that bytes are GB/s.",
                               [&trace](std::size_t row) { return trace.samples[row].value; })}};
}

} // namespace ks
