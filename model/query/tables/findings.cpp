#include "model/query/tables/tables.h"

namespace ks {

Relation findingsTable(const std::function<std::vector<Finding>(const Progress&)>& findings) {
    const RowsOnDemand<Finding> rows;
    return {.name = "findings",
            .help = "A row for each finding, the most important first.",
            .prepare = rows.madeBy(findings),
            .fields = {rows.field("kind", "Such as 'host_bound'.", &Finding::kind),
                       rows.field("message", "What is wrong.", &Finding::message),
                       rows.field("evidence", "The figures that show it.", &Finding::evidence),
                       rows.field("action", "What to do.", &Finding::action),
                       rows.field("recoverable_ns", "Nanoseconds that it costs the mean step.",
                                  [](const Finding& row) { return rounded(row.recoverableNs); }),
                       rows.field("step_saving_ns", "Nanoseconds by which mending it would shorten that.",
                                  [](const Finding& row) { return rounded(row.stepSavingNs); })}};
}

} // namespace ks
