#include "model/report/runs/comparison_report.h"

#include "model/core/text/json.h"
#include "model/core/text/text.h"
#include "model/report/runs/run_report.h"
#include "model/report/runs/space_words.h"
#include "model/report/tables/comparison_tables.h"
#include "model/report/tables/run_tables.h"
#include "model/run/params_json.h"

#include <fmt/core.h>
#include <set>

namespace ks {
namespace {

/// A pull request's comment should not scroll for pages.
constexpr std::size_t kPrintedSentences = 20;

Json entryAsJson(const Comparison::Entry& entry) {
    const auto& judgement = entry.judgement;
    return {{"best", entry.best != nullptr ? Json(entry.best->params) : Json()},
            {"median_us", entry.standing.medianUs},
            {"speedup", entry.speedup},
            {"interval", judgement ? Json(judgement->interval) : Json()},
            {"verdict", judgement ? Json(nameOf(judgement->verdict)) : Json()},
            {"reason", judgement ? Json(judgement->reason) : Json()},
            {"drift", judgement ? Json(judgement->drift) : Json()},
            {"changed", entry.changes}};
}

Report verdictsReport(const std::shared_ptr<const Comparison>& comparison) {
    Json speedups = Json::array(), intervals = Json::array(), verdicts = Json::array();
    for (std::size_t run = 0; run < comparison->runs.size(); ++run) {
        speedups.push_back(comparison->totals[run].speedup);
        intervals.push_back(comparison->totals[run].interval);
        verdicts.push_back(run == comparison->baseline ? Json() : Json(nameOf(comparison->totals[run].verdict)));
    }
    using Row = Comparison::Row;
    const std::vector<Column<Row>> columns = {{inJson("kernel"), &Row::kernel},
                                              {inJson("shape"), &Row::shape},
                                              {inJson("runs"), [](const Row& row) {
                                                   Json entries = Json::array();
                                                   for (const auto& entry : row.entries)
                                                       entries.push_back(entry ? entryAsJson(*entry) : Json());
                                                   return Cell::structure(std::move(entries));
                                               }}};
    Report report;
    report.addValue("baseline", comparison->baseline);
    report.addValue("verdicts", Cell::structure(std::move(verdicts)));
    report.addValue("geomean_speedups", Cell::structure(std::move(speedups)));
    report.addValue("geomean_intervals", Cell::structure(std::move(intervals)));
    report.addRows({sharedMember(comparison, &Comparison::rows), columns}).named("cases").only(kJson);

    for (std::size_t run = 0; run < comparison->runs.size(); ++run)
        report.addSentence(comparison->labels[run] + ": " + describeConditions(*comparison->runs[run]));
    report.addRows(comparisonTable(comparison));
    for (std::string& sentence : describeSpeedups(*comparison)) report.addLead(std::move(sentence));
    report.addSentences(describeDoubts(*comparison), "Unclear: ").limit(kPrintedSentences, SIZE_MAX);
    report.addSentences(describeUnpaired(*comparison), "No partner: ")
        .named("unpaired")
        .limit(kPrintedSentences, SIZE_MAX);
    return report;
}

Report listsReport(const Comparison& comparison, const std::string& kernel, double percent) {
    const ConfigMatrix matrix = configMatrix(comparison, kernel);
    const SmallestList list = smallestList(matrix, percent);
    Json never = Json::array(), smallest = Json::array();
    for (const ConfigMatrix::Entry& entry : matrix.configs) {
        if (entry.wins == 0) never.push_back(entry.config->params);
    }
    for (const Config* config : list.configs) smallest.push_back(config->params);
    Report report;
    report.addValue("kernel", kernel);
    report.addRows({standingsOfLists(matrix), listColumns()}).named("lists");
    report.addValue("never_win", Cell::structure(std::move(never)));
    report.addValue("smallest", Cell::structure(std::move(smallest)));
    report.addSentence(fmt::format("For {}, {} can stay within {:g}% of the best on every shape{}:", kernel,
                                   counted(list.configs.size(), "config"), percent,
                                   list.isProven ? "" : " (a shorter list may exist)"));
    report.add(Report::Code{"python", list.python()});
    return report;
}

} // namespace

Report comparisonReport(const std::shared_ptr<const Comparison>& comparison, std::optional<double> listsWithin) {
    const bool isAlone = comparison->runs.size() == 1;
    const Media inFull = isAlone ? kText | kHtml : 0, sideBySide = kPeople & ~inFull;
    Report report{joined(comparison->labels, ", "), isAlone ? describeConditions(*comparison->runs.front())
                                                            : "Against " + comparison->labels[comparison->baseline]};
    report.addValue("headline", headlineOf(comparison).lead);
    report
        .addParts(comparison->runs.size(),
                  [comparison](std::size_t run) { return runReport(comparison->runs[run], RunDetail::Configs); })
        .only(inFull)
        .named("runs");
    report.addPart(verdictsReport(comparison)).only(sideBySide).named("comparison");
    report.addSentences(comparison->warnings, "Warning: ")
        .only(sideBySide)
        .named("warnings")
        .limit(kPrintedSentences, SIZE_MAX);
    if (!listsWithin) return report;
    std::set<std::string> seen;
    std::vector<std::string> kernels;
    for (const Comparison::Row& row : comparison->rows) {
        if (seen.insert(row.kernel).second) kernels.push_back(row.kernel);
    }
    report.addParts(kernels.size(), [=](std::size_t i) { return listsReport(*comparison, kernels[i], *listsWithin); })
        .named("lists");
    return report;
}

} // namespace ks
