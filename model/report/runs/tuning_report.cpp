#include "model/report/runs/tuning_report.h"

#include "model/core/text/text.h"
#include "model/core/text/units.h"
#include "model/report/palette.h"
#include "model/report/runs/optimization_report.h"

#include <algorithm>

namespace ks {
namespace {

constexpr std::size_t kLongestKernel = 44;

std::string describeFate(const TuningResult& result, const CaseGain& gain) {
    if (!gain.applied) return "not tried";
    const KernelGain& tried = result.optimization->gains[*gain.applied];
    if (!tried.isConfirmed) return "dropped";
    return tried.measuredNs ? fmt::format("kept: {} a step", formatTime(*tried.measuredNs)) : "kept";
}

} // namespace

std::string verdictOf(const TuningResult& result) {
    if (result.optimization) return verdictOf(*result.optimization);
    return fmt::format(
        "The search found a faster config for {} of {}. The directory does not say what the step gained.",
        result.cases.size(), counted(result.search->rows.size(), "kernel"));
}

Table caseGainTable(const std::shared_ptr<const TuningResult>& result, std::size_t longestName) {
    using Row = CaseGain;
    double most = 1;
    for (const Row& row : result->cases) most = std::max(most, row.speedup());
    const auto kernelOf = [result](const Row& row) { return result->search->rows[row.row].kernel; };
    std::vector<Column<Row>> columns = {
        {{"Kernel"},
         [=](const Row& row) { return elided(kernelOf(row), longestName); },
         [](const Row&) { return CellStyle{.isCode = true}; },
         [result](const Row& row) { return result->search->rows[row.row].title(); }},
        {inJson("name"), kernelOf},
        {inJson("shape"), [result](const Row& row) { return result->search->rows[row.row].shape; }},
        {{"Change", "change"},
         [=](const Row& row) {
             return describeChange(kernelOf(row), row.duel.loser.config->params, row.duel.winner.config->params);
         }},
        {{"In use", "in_use_us", Format::Time, "One launch, timed alone"},
         [](const Row& row) { return row.duel.loser.ns; }},
        {{"Winner", "winner_us", Format::Time, "One launch, timed alone"},
         [](const Row& row) { return row.duel.winner.ns; }},
        {inJson("why"), [](const Row& row) { return row.duel.why(); }},
        {{"Speed-up", "speedup", Format::Ratio},
         [](const Row& row) { return row.speedup(); },
         [most](const Row& row) {
             return CellStyle{.barFraction = row.speedup() > 1 ? (row.speedup() - 1) / (most - 1) : 0,
                              .barRgb = kFasterRgb};
         }}};
    if (result->optimization)
        columns.push_back({{"In the program", "status", Format::Text, "With the gain of all launches of that name"},
                           [result](const Row& row) { return describeFate(*result, row); }});
    return {result->cases, columns};
}

Report tuningReport(const std::shared_ptr<const TuningResult>& result) {
    Report report = result->optimization ? optimizationReport(*result->optimization) : Report();
    report.title = "The tuning in " + result->directory;
    if (!result->optimization) report.addLead(verdictOf(*result)).named("summary");
    if (!result->cases.empty()) report.addTitle("Each kernel, timed alone");
    report.addRows(caseGainTable(result, kLongestKernel))
        .named("cases")
        .only(kJson | (result->cases.empty() ? 0U : kPeople));
    std::vector<std::string> reasons;
    for (const CaseGain& gain : result->cases)
        reasons.push_back(elided(result->search->rows[gain.row].kernel, kLongestKernel) + ": " + gain.duel.why());
    report.addSentences(std::move(reasons)).only(kPeople);
    return report;
}

} // namespace ks
