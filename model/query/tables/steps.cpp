#include "model/query/tables/tables.h"

namespace ks {

Relation stepsTable(const QueriedTrace& source) {
    const std::vector<Step>& steps = source.meaning.steps();
    const Account& account = source.meaning.account();
    return {
        .name = "steps",
        .help = "A row for each pass of the program's loop. A trace with no loop has one.",
        .prepare = [&steps](const Progress&) { return steps.size(); },
        .fields = {fieldOf("id", "Its number, from 0.", [](std::size_t row) { return row; }).sorted().idOf("steps"),
                   fieldOf("name", "As every page shows it.", [&steps](std::size_t row) { return steps[row].name; }),
                   fieldOf("phase", "'step', 'prefill', 'decode' or 'other'.",
                           [&steps](std::size_t row) { return nameOf(steps[row].phase); }),
                   source.rankField(),
                   fieldOf("start_ns", "The start of its period, in nanoseconds from the trace's start.",
                           [&source, &steps](std::size_t row) { return source.timeOf(steps[row].period.beginNs); })
                       .indexed(),
                   fieldOf("duration_ns", "Its period, in nanoseconds.",
                           [&steps](std::size_t row) { return steps[row].period.lengthNs(); }),
                   fieldOf("gpu_ns", "Nanoseconds of the GPU events that it launched, added up.",
                           [&steps](std::size_t row) { return steps[row].gpuTimeNs; }),
                   fieldOf("interruption_ns", "Nanoseconds of its period that the usual step does not have.",
                           [&steps](std::size_t row) { return steps[row].interruptedNs; }),
                   fieldOf("mark", "'warm-up' or 'outlier', if it is one.",
                           [&steps](std::size_t row) { return nameOf(steps[row].mark); }),
                   fieldOf("in_loop", "0 if it is part of start-up or shut-down; otherwise 1.",
                           [&account](std::size_t row) { return account.holds(row); })},
        .idCount = std::ssize(steps)};
}

} // namespace ks
