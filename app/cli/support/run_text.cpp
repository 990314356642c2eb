#include "app/cli/support/run_text.h"

#include "app/cli/support/terminal.h"
#include "model/analysis/runs/run_table.h"
#include "model/core/text.h"
#include "model/report/bandwidth_colour.h"
#include "model/report/render/table_writer.h"
#include "model/trace/short_name.h"

#include <algorithm>

namespace ks::cli {
namespace {

void printRows(const std::vector<ConfigRow>& rows, const std::vector<Column<ConfigRow>>& columns) {
    print(tableAsText({rows, columns}, SIZE_MAX, [&](std::size_t row, const Heading& heading, const std::string& cell) {
        const auto& percent = rows[row].percentOfPeak;
        return heading.key == "gbps" && percent ? highlighted(cell, viridis(*percent / 100)) : cell;
    }));
}

/// A compiler's first error, rather than its first line.
std::string firstProblem(const std::string& message) {
    const auto lines = split(message, '\n');
    const auto error = std::ranges::find_if(lines, [](std::string_view line) { return contains(line, "error"); });
    return printable(error != lines.end() ? *error : lines.front());
}

void printCase(const RunTable& table, std::size_t index, RunDetail detail) {
    constexpr std::size_t kLeaders = 5;
    const Case& benchCase = table.run->cases[index];
    const auto all = rowsOfCase(table, index);
    std::vector<ConfigRow> rows;
    for (const ConfigRow& row : all) {
        const bool notable = rows.size() < kLeaders || row.standing.tiedWithBest || row.config->baseline;
        if (detail == RunDetail::Configs || (row.config->ok() && notable)) rows.push_back(row);
    }
    const bool namesReference = table.cases[index].outcome.starts_with("verified");
    const std::string count = counted(all.size(), "config"), &outcome = table.cases[index].outcome;
    printLine(fmt::format("{}  ({}{}{})", printable(caseTitle(benchCase)), count,
                          outcome == count ? "" : "; " + outcome,
                          namesReference ? "; reference: " + benchCase.reference : ""));
    if (!rows.empty()) printRows(rows, configColumnsFor(*table.run));
    if (const auto& best = table.cases[index].standing.samples) {
        printLine(fmt::format("  Best, {} in µs: min {:.3f}, quartiles {:.3f} {:.3f} {:.3f}, max {:.3f}, mean {:.3f}",
                              counted(best->count, "sample"), best->min, best->p25, best->median, best->p75, best->max,
                              best->mean));
    }
    for (const ConfigRow& row : all) {
        const bool skipped = row.config->status == status::kUntried || row.config->status == status::kCancelled;
        if (!row.config->ok() && !skipped)
            printLine(
                fmt::format("  {} [{}]: {}", printable(row.label), row.outcome, firstProblem(row.config->message)));
    }
    printLine();
}

} // namespace

void printAbsentKernels(const ExportedProgram& program) {
    using Kernel = ExportedProgram::Kernel;
    printLine();
    for (const auto& [name, reason] : program.skipped) printLine(fmt::format("Not exported: {}: {}", name, reason));
    if (!program.otherKernels)
        return printLine("The program was not recorded while it was exported, so its cuBLAS, cuDNN and eager kernels "
                         "are unknown. None is in this workload.");
    if (program.otherKernels->empty()) return printLine("The program ran no kernel that is not in this workload.");
    printLine("The program also ran these kernels, which are not in this workload:");
    const std::vector<Column<Kernel>> columns = {
        {{"Kernel"}, [](const Kernel& kernel) { return shortName(kernel.name); }},
        {{"Count", "", Format::Count}, &Kernel::count},
        {{"Total", "", Format::Time}, &Kernel::timeNs}};
    print(tableAsText({*program.otherKernels, columns}));
}

void printRun(const std::shared_ptr<const Run>& run, RunDetail detail) {
    const RunTable table = tabulateRun(run);
    printLine(printable(fmt::format("{} on {}", run->source, describeConditions(*run))) + '\n');
    for (std::size_t index = 0; index < run->cases.size() && detail != RunDetail::Kernels; ++index)
        printCase(table, index, detail);

    std::vector<Column<ConfigRow>> columns = configColumnsFor(*run);
    std::erase_if(columns, [](const auto& column) { return column.heading.key == "slowdown"; });
    columns.front().heading.title = "Kernel";
    columns.push_back({{"Best config"},
                       [](const ConfigRow& row) { return row.config != nullptr ? Cell(row.config->name) : Cell(); }});
    printRows(table.cases, columns);

    for (const Case& benchCase : run->cases) {
        if (!benchCase.message.empty())
            printLine(fmt::format("{}: {}", printable(caseTitle(benchCase)), benchCase.message));
    }
    for (const WholeTiming& whole : run->whole) printLine(describeWhole(whole));
    for (const std::string& warning : run->warnings) printLine("Warning: " + warning);
    if (run->cancelled) printLine("Cancelled: this is what was measured until then.");
    if (const Run::Seconds& seconds = run->seconds; seconds.total > 0) {
        printLine(fmt::format("Took {:.2f} s: compiling {:.2f} s, checking {:.2f} s, measuring {:.2f} s", seconds.total,
                              seconds.compiling, seconds.checking, seconds.measuring));
    }
}

} // namespace ks::cli
