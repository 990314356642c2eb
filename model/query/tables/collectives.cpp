#include "model/query/tables/tables.h"

#include <algorithm>

namespace ks {

Relation collectivesTable(const QueriedTrace& source, const JobOnDemand& job) {
    using Row = const RankSummary::Call&;
    const Trace& trace = source.trace();
    const RowsOnDemand<RankSummary::Call> rows;
    const auto list = [&source, job](const Progress& progress) {
        if (!job) return summariseRank(source.meaning, progress).calls;
        const std::vector<RankSummary>& ranks = job(progress).ranks;
        const auto own = std::ranges::find(ranks, source.trace().source, &RankSummary::path);
        return own != ranks.end() ? own->calls : std::vector<RankSummary::Call>();
    };
    return {
        .name = "collectives",
        .help = "A row for each call of a collective on each rank.",
        .prepare = rows.madeBy(list),
        .fields = {
            rows.field("launch", "The id of its kernel in launches.", &RankSummary::Call::work)
                .indexed()
                .idOf("launches"),
            rows.field("name", "Such as 'allreduce'.", [](Row row) { return row.collective.name; }), source.rankField(),
            rows.field("process_group", "Equal for the calls of one group of ranks.",
                       [](Row row) { return row.collective.group; }),
            rows.field("bytes", "Bytes of its message.", [](Row row) { return rounded(row.collective.bytes); }),
            rows.field("start_ns", "Nanoseconds from the trace's start.",
                       [&source, &trace](Row row) {
                           return source.timeOf(trace.events.startNs[trace.gpuEvents[row.work].event]);
                       })
                .indexed(),
            rows.field("duration_ns", "Nanoseconds, its waiting included.",
                       [](Row row) { return rounded(row.durationNs); }),
            rows.field("wait_ns", "Nanoseconds for which it waited for the last rank. Only a job has these.",
                       [](Row row) { return row.isPaired ? rounded(row.waitNs) : std::nullopt; }),
            rows.field("step", "The id of the step that launched it.",
                       [](Row row) { return row.ownStep != kOutsideSteps ? std::optional(row.ownStep) : std::nullopt; })
                .indexed()
                .idOf("steps")}};
}

} // namespace ks
