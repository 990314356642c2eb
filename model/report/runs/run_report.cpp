#include "model/report/runs/run_report.h"

#include "model/core/text/text.h"
#include "model/io/runs/run_json.h"
#include "model/report/tables/duel_table.h"
#include "model/report/tables/run_tables.h"
#include "model/trace/short_name.h"

#include <fmt/core.h>

namespace ks {
namespace {

/// A compiler's first error, rather than its first line.
std::string_view firstProblem(const std::string& message) {
    const auto lines = split(message, '\n');
    const auto error = std::ranges::find_if(lines, [](std::string_view line) { return contains(line, "error"); });
    return error != lines.end() ? *error : lines.front();
}

Report caseReport(const RunTable& table, const std::vector<Column<ConfigRow>>& columns, std::size_t index,
                  RunDetail detail) {
    constexpr std::size_t kLeaders = 5; // Enough to see how close the race was.
    const Case& benchCase = table.run->cases[index];
    const auto all = rowsOfCase(table, index);
    std::vector<ConfigRow> rows;
    for (const ConfigRow& row : all) {
        const bool notable = rows.size() < kLeaders || row.standing.tiedWithBest || row.config->baseline;
        if (detail == RunDetail::Configs || (row.config->ok() && notable)) rows.push_back(row);
    }
    const std::string count = counted(all.size(), "config"), &outcome = table.cases[index].outcome;
    Report report;
    report
        .addTitle(fmt::format("{}  ({}{}{})", caseTitle(benchCase), count, outcome == count ? "" : "; " + outcome,
                              outcome.starts_with("verified") ? "; reference: " + benchCase.reference : ""))
        .only(kPeople);
    report.addRows({std::move(rows), columns}).limit(SIZE_MAX, kLongTable / 2);
    if (const auto& best = table.cases[index].standing.samples)
        report.addSentence(fmt::format(
            "Best, {} in µs: min {:.3f}, quartiles {:.3f} {:.3f} {:.3f}, max {:.3f}, mean {:.3f}",
            counted(best->count, "sample"), best->min, best->p25, best->median, best->p75, best->max, best->mean));
    if (const std::optional<Duel> duel = duelIn(benchCase); duel && duel->hasReason())
        report.addSentence(describeDuel(*duel));
    std::vector<std::string> failures;
    for (const ConfigRow& row : all) {
        const bool skipped = row.config->status == status::kUntried || row.config->status == status::kCancelled;
        if (!row.config->ok() && !skipped)
            failures.push_back(fmt::format("{} [{}]: {}", row.label, row.outcome, firstProblem(row.config->message)));
    }
    report.addSentences(std::move(failures)).limit(SIZE_MAX, kShortTable);
    return report;
}

Report membersOf(const Json& object) {
    Report report;
    for (const auto& member : object.items()) report.addValue(member.key(), Cell::structure(member.value()));
    return report;
}

Report winnersReport(const std::shared_ptr<const RunTable>& table, std::vector<Column<ConfigRow>> columns) {
    std::erase_if(columns, [](const auto& column) { return column.heading.key == "slowdown"; });
    columns.front().heading.title = "Kernel";
    columns.push_back({{"Best config"},
                       [](const ConfigRow& row) { return row.config != nullptr ? Cell(row.config->name) : Cell(); }});
    Report report;
    report.addTitle("Each kernel's best");
    report.addRows({sharedMember(table, &RunTable::cases), columns}).limit(SIZE_MAX, kLongTable);
    return report;
}

Report resultsReport(const std::shared_ptr<const Run>& run, RunDetail detail) {
    const auto table = std::make_shared<const RunTable>(tabulateRun(run));
    const std::vector<Column<ConfigRow>> columns = configColumnsFor(*run);
    Report report;
    report
        .addParts(detail == RunDetail::Kernels ? 0 : run->cases.size(),
                  [=](std::size_t index) { return caseReport(*table, columns, index, detail); })
        .limit(SIZE_MAX, kLongTable);
    report.append(winnersReport(table, columns));
    return report;
}

} // namespace

Report runReport(const std::shared_ptr<const Run>& run, RunDetail detail) {
    Report report{titleOf(run->source), describeConditions(*run)};
    report.append(membersOf(runHeadAsJson(*run)));
    report.addParts(run->cases.size(), [run](std::size_t index) { return membersOf(caseAsJson(run->cases[index])); })
        .named("cases")
        .only(kJson);

    report.addSentence(fmt::format("{} on {}", run->source, report.subtitle)).only(kPrinted);
    report.addParts(1, [run, detail](std::size_t) { return resultsReport(run, detail); });
    for (const Case& benchCase : run->cases) {
        if (benchCase.message.empty()) continue;
        // A compiler's message keeps its lines, and none of them can pass for one of ours.
        std::string lead = caseTitle(benchCase) + ": ";
        for (const std::string_view line : split(trimmed(benchCase.message), '\n'))
            report.addSentence(std::exchange(lead, "  | ") + std::string(line));
    }
    for (const WholeTiming& whole : run->whole) report.addSentence(describeWhole(whole));
    report.addSentences(run->warnings, "Warning: ");
    if (run->cancelled) report.addSentence("Cancelled: this is what was measured until then.");
    if (const Run::Seconds& seconds = run->seconds; seconds.total > 0)
        report.addSentence(
            fmt::format("Took {:.2f} s: compiling {:.2f} s, preparing {:.2f} s, checking {:.2f} s, measuring {:.2f} s",
                        seconds.total, seconds.compiling, seconds.preparing, seconds.checking, seconds.measuring));
    return report;
}

Report absentKernelsReport(const ExportedProgram& program) {
    using Kernel = ExportedProgram::Kernel;
    Report report;
    for (const auto& [name, reason] : program.skipped)
        report.addSentence(fmt::format("Not exported: {}: {}", name, reason));
    if (!program.otherKernels) {
        report.addSentence("The program was not recorded while it was exported, so its cuBLAS, cuDNN and eager kernels "
                           "are unknown. None is in this workload.");
        report.addValue("kernels_not_in_workload", {});
        return report;
    }
    report.addSentence(program.otherKernels->empty()
                           ? "The program ran no kernel that is not in this workload."
                           : "The program also ran these kernels, which are not in this workload:");
    const std::vector<Column<Kernel>> columns = {
        {{"", "name"}, &Kernel::name},
        {{"Kernel"}, [](const Kernel& kernel) { return shortName(kernel.name); }},
        {{"Count", "count", Format::Count}, &Kernel::count},
        {{"Total", "time_us", Format::Time}, &Kernel::timeNs}};
    report.addRows({*program.otherKernels, columns}).named("kernels_not_in_workload");
    return report;
}

} // namespace ks
