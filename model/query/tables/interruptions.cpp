#include "model/query/tables/tables.h"

namespace ks {

Relation interruptionsTable(const QueriedTrace& source) {
    const Account& account = source.meaning.account();
    const std::vector<Interruption>& all = account.interruptions;
    const auto groupOf = [&account](std::size_t row) -> const InterruptionGroup& {
        return account.groups[account.interruptions[row].group];
    };
    return {.name = "interruptions",
            .help = "A row for each stretch of the loop that the usual step does not have.",
            .prepare = [&all](const Progress&) { return all.size(); },
            .fields = {
                fieldOf("kind", "Such as 'pause', 'compilation' or 'other_work'.",
                        [groupOf](std::size_t row) {
                            return kInterruptionKinds[static_cast<std::size_t>(groupOf(row).kind)];
                        }),
                source.rankField(),
                fieldOf("start_ns", "Nanoseconds from the trace's start.",
                        [&source, &all](std::size_t row) { return source.timeOf(all[row].range.beginNs); })
                    .indexed(),
                fieldOf("duration_ns", "Nanoseconds.", [&all](std::size_t row) { return all[row].range.lengthNs(); }),
                fieldOf("step", "The id of the step that it lies in, or else of the next.",
                        [&all](std::size_t row) { return all[row].step; })
                    .indexed()
                    .idOf("steps"),
                fieldOf("owner", "The host's range or call in the longest interruption of its group.",
                        [&source, groupOf](std::size_t row) {
                            return groupOf(row).owner != kNoEvent ? source.trace().nameOf(groupOf(row).owner) : "";
                        })}};
}

} // namespace ks
