#include "model/report/runs/tuning_report.h"

#include "model/core/text/text.h"
#include "model/core/text/units.h"
#include "model/report/palette.h"
#include "model/report/runs/optimization_report.h"

#include <algorithm>

namespace ks {
namespace {

std::string describeFate(const TuningResult& result, const CaseGain& gain) {
    if (!gain.applied) return "not tried";
    const KernelGain& tried = result.optimization->gains[*gain.applied];
    return tried.isConfirmed ? fmt::format("kept: {} a step", formatTime(tried.measuredNs.value_or(0))) : "dropped";
}

} // namespace

std::string verdictOf(const TuningResult& result) {
    if (result.optimization) return verdictOf(*result.optimization);
    return fmt::format(
        "The search found a faster config for {} of {}. The directory does not say what the step gained.",
        result.cases.size(), counted(result.search->rows.size(), "kernel"));
}

Table caseGainTable(const std::shared_ptr<const TuningResult>& result) {
    using Row = CaseGain;
    constexpr std::size_t kLongestKernel = 44;
    double most = 1;
    for (const Row& row : result->cases) most = std::max(most, row.speedup());
    const auto kernelOf = [result](const Row& row) { return result->search->rows[row.row].kernel; };
    std::vector<Column<Row>> columns = {
        {{"Kernel"},
         [kernelOf](const Row& row) { return elided(kernelOf(row), kLongestKernel); },
         [](const Row&) { return CellStyle{.isCode = true}; },
         [result](const Row& row) { return result->search->rows[row.row].title(); }},
        {inJson("name"), kernelOf},
        {inJson("shape"), [result](const Row& row) { return result->search->rows[row.row].shape; }},
        {{"Change", "change"}, [](const Row& row) { return describeChange(row.inUse->params, row.winner->params); }},
        {{"In use", "in_use_us", Format::Time, "One launch, timed alone"}, &Row::inUseNs},
        {{"Winner", "winner_us", Format::Time, "One launch, timed alone"}, &Row::winnerNs},
        {{"Speed-up", "speedup", Format::Ratio},
         [](const Row& row) { return row.speedup(); },
         [most](const Row& row) {
             return CellStyle{.barFraction = (row.speedup() - 1) / (most - 1), .barRgb = kFasterRgb};
         }}};
    if (result->optimization)
        columns.push_back({{"In the program", "status", Format::Text, "With the gain of all launches of that name"},
                           [result](const Row& row) { return describeFate(*result, row); }});
    return {result->cases, columns};
}

Table caseFactTable(const CaseGain& gain) {
    struct Fact {
        std::string name, inUse, winner;
    };
    std::vector<Fact> facts;
    const auto add = [&](const char* name, Format format, const auto& of) {
        const Cell own = of(*gain.inUse, gain.inUseNs), best = of(*gain.winner, gain.winnerNs);
        if (own.number() != nullptr && best.number() != nullptr)
            facts.push_back({name, own.shown(format), best.shown(format)});
    };
    const auto stated = [](auto member) {
        return [member](const Config& config, double) { return Cell(config.*member); };
    };
    add("Time", Format::Time, [](const Config&, double ns) { return Cell(ns); });
    add("GB/s", Format::Number,
        [](const Config& config, double ns) { return config.bytes ? Cell(*config.bytes / ns) : Cell(); });
    add("Registers for each thread", Format::Count, stated(&Config::registers));
    add("Spills", Format::Count, stated(&Config::spills));
    add("Shared memory", Format::Bytes, stated(&Config::sharedBytes));
    add("Theoretical occupancy", Format::Percent, stated(&Config::occupancyPercent));
    return {std::move(facts), std::vector<Column<Fact>>{{{"Of one launch", "fact"}, &Fact::name},
                                                        {{"In use", "in_use"}, &Fact::inUse},
                                                        {{"Winner", "winner"}, &Fact::winner, [](const Fact& fact) {
                                                             return CellStyle{.strong = fact.winner != fact.inUse};
                                                         }}}};
}

Report tuningReport(const std::shared_ptr<const TuningResult>& result) {
    Report report = result->optimization ? optimizationReport(*result->optimization) : Report();
    report.title = "The tuning in " + result->directory;
    if (!result->optimization) report.addLead(verdictOf(*result)).named("summary");
    if (!result->cases.empty()) report.addTitle("Each kernel, timed alone");
    report.addRows(caseGainTable(result)).named("cases").only(kJson | (result->cases.empty() ? 0U : kPeople));
    return report;
}

} // namespace ks
