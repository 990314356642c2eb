#include "model/query/tables/tables.h"

namespace ks {

Relation delaysTable(const JobOnDemand& job) {
    const RowsOnDemand<Delay> rows;
    return {.name = "delays",
            .help = "A row for each step in which one rank holds the others up.",
            .prepare = rows.madeBy([job](const Progress& progress) { return job(progress).delays; }),
            .fields = {rows.field("step_name", "As in steps.", &Delay::step),
                       rows.field("rank", "The one that is late.", &Delay::rank),
                       rows.field("delay_ns", "Nanoseconds for which each of the others waits.",
                                  [](const Delay& row) { return rounded(row.delayNs); }),
                       rows.field("owner", "The range, operator or category that took the extra time.", &Delay::owner),
                       rows.field("reason", "The same in a sentence.", &Delay::reason)}};
}

} // namespace ks
