#include "model/analysis/host/idle_stretches.h"
#include "model/query/tables/tables.h"

namespace ks {

Relation gapsTable(const QueriedTrace& source) {
    using Row = const IdleStretch&;
    const Trace& trace = source.trace();
    const RowsOnDemand<IdleStretch> rows;
    return {.name = "gaps",
            .help = "A row for each stretch in which a GPU that the program uses does nothing.",
            .prepare = rows.madeBy(
                [&source](const Progress& progress) { return listIdleStretches(source.meaning, progress); }),
            .fields = {source.rankField(),
                       rows.field("device", "The GPU's number on its host.",
                                  [&trace](Row row) { return trace.devices[row.device].id; }),
                       rows.field("start_ns", "Nanoseconds from the trace's start.",
                                  [&source](Row row) { return source.timeOf(row.range.beginNs); })
                           .indexed(),
                       rows.field("duration_ns", "Nanoseconds.", [](Row row) { return row.range.lengthNs(); }),
                       rows.field("cause", "Of most of it, such as 'host_late' or 'synchronisation'.",
                                  [](Row row) { return kIdleCauseKeys[static_cast<std::size_t>(row.largest.cause)]; }),
                       rows.field("owner", "The host's range or operator that ran then.",
                                  [&trace](Row row) { return ownerNameOf(trace, row.largest); }),
                       rows.field("step", "The id of the step in whose period its middle lies.",
                                  [&source](Row row) {
                                      return source.meaning.stepAt(row.range.beginNs + row.range.lengthNs() / 2);
                                  })
                           .indexed()
                           .idOf("steps"),
                       rows.field("next_launch", "The id of the launch that ends it.",
                                  [](Row row) { return row.next != kNoWork ? std::optional(row.next) : std::nullopt; })
                           .indexed()
                           .idOf("launches")}};
}

} // namespace ks
