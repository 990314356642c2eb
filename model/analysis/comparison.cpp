#include "model/analysis/comparison.h"

#include "model/analysis/run_table.h"
#include "model/core/files.h"
#include "model/core/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace ks {
namespace {

std::vector<std::string> labelRuns(const std::vector<std::shared_ptr<const Run>>& runs) {
    const auto stemOf = [](const auto& run) { return Path(run->source).stem().string(); };
    std::vector<std::string> labels;
    for (const auto& run : runs) {
        std::string label = stemOf(run);
        const std::string folder = Path(run->source).parent_path().filename();
        if (std::ranges::count(runs, label, stemOf) > 1 && !folder.empty()) label = fmt::format("{}/{}", folder, label);
        label = elided(label, 32);
        if (std::ranges::count(labels, label) > 0) label += fmt::format(" ({})", labels.size() + 1);
        labels.push_back(std::move(label));
    }
    return labels;
}

void matchCases(Comparison& comparison) {
    std::map<std::tuple<std::string, std::string, int>, std::size_t> rowOf;
    for (std::size_t run = 0; run < comparison.runs.size(); ++run) {
        std::map<std::pair<std::string, std::string>, int> occurrences;
        const std::vector<Case>& cases = comparison.runs[run]->cases;
        for (std::size_t index = 0; index < cases.size(); ++index) {
            const Case& benchCase = cases[index];
            const std::string shape = benchCase.dimensions.empty() ? benchCase.shape : benchCase.dimensions.key();
            const auto [found, isNew] = rowOf.try_emplace(
                {benchCase.kernel, shape, occurrences[{benchCase.kernel, shape}]++}, comparison.rows.size());
            if (isNew)
                comparison.rows.push_back(
                    {benchCase.kernel, benchCase.shape, decltype(Comparison::Row::entries)(comparison.runs.size())});
            Comparison::Entry entry{run, index};
            if (const Ranking ranking = rankConfigs(benchCase); ranking.best) {
                entry.best = &benchCase.configs[*ranking.best];
                entry.standing = ranking.standings[*ranking.best];
            }
            comparison.rows[found->second].entries[run] = entry;
        }
    }
}

void computeSpeedups(Comparison& comparison) {
    for (std::size_t run = 0; run < comparison.runs.size(); ++run) {
        double logSum = 0;
        int shared = 0;
        for (Comparison::Row& row : comparison.rows) {
            const auto& base = row.entries[comparison.baseline];
            auto& entry = row.entries[run];
            if (!base || !entry || !(base->standing.medianUs > 0) || !(entry->standing.medianUs > 0)) continue;
            entry->speedup = *base->standing.medianUs / *entry->standing.medianUs;
            logSum += std::log(*entry->speedup);
            ++shared;
        }
        comparison.meanSpeedups.push_back(shared > 0 ? std::optional(std::exp(logSum / shared)) : std::nullopt);
    }
}

void warnOfDifferences(Comparison& comparison) {
    const std::pair<std::string Run::*, const char*> conditions[] = {
        {&Run::device, "on different devices"},
        {&Run::timing, "by different methods"},
        {&Run::cache, "with the cache in different states"}};
    const Run& base = *comparison.runs[comparison.baseline];
    for (std::size_t run = 0; run < comparison.runs.size(); ++run) {
        for (const auto& [member, how] : conditions) {
            const std::string& own = (*comparison.runs[run]).*member;
            if (own == base.*member || own.empty() || (base.*member).empty()) continue;
            comparison.warnings.push_back(fmt::format("{} and {} were timed {} ({} and {}).",
                                                      comparison.labels[comparison.baseline], comparison.labels[run],
                                                      how, base.*member, own));
        }
    }
}

} // namespace

Comparison compareRuns(std::vector<std::shared_ptr<const Run>> runs, std::size_t baseline) {
    Comparison comparison{.labels = labelRuns(runs), .baseline = baseline};
    comparison.runs = std::move(runs);
    if (comparison.runs.empty()) return comparison;
    matchCases(comparison);
    computeSpeedups(comparison);
    warnOfDifferences(comparison);
    return comparison;
}

Table comparisonTable(const std::shared_ptr<const Comparison>& comparison) {
    using Row = Comparison::Row;
    std::vector<Column<Row>> columns{{{"Kernel", "kernel"}, &Row::kernel}, {{"Shape", "shape"}, &Row::shape}};
    for (std::size_t run = 0; run < comparison->runs.size(); ++run) {
        const std::string& label = comparison->labels[run];
        columns.push_back(
            {{label, label + "_us", Format::Time, "The median time of this run's best config"}, [run](const Row& row) {
                 const auto& entry = row.entries[run];
                 return entry && entry->standing.medianUs ? Cell(*entry->standing.medianUs * 1e3) : Cell();
             }});
        if (run != comparison->baseline) {
            columns.push_back(
                {{"Speed-up", label + "_speedup", Format::Ratio, "The baseline's time over this run's"},
                 [run](const Row& row) { return row.entries[run] ? Cell(row.entries[run]->speedup) : Cell(); }});
        }
        std::vector<std::vector<std::string>> varying;
        for (const Case& benchCase : comparison->runs[run]->cases) varying.push_back(varyingParameters(benchCase));
        columns.push_back({{"Best config", label + "_config", Format::Text,
                            "The values of the parameters that vary; hover for their names"},
                           [run, varying](const Row& row) {
                               const auto& entry = row.entries[run];
                               if (!entry) return Cell("not in this run");
                               return entry->best != nullptr
                                          ? Cell(compactName(*entry->best, varying[entry->caseIndex]))
                                          : Cell("no winner");
                           }});
    }
    return {sharedMember(comparison, &Comparison::rows), columns};
}

std::vector<std::string> describeSpeedups(const Comparison& comparison) {
    std::vector<std::string> sentences;
    for (std::size_t run = 0; run < comparison.runs.size(); ++run) {
        if (run == comparison.baseline) continue;
        const auto shared = std::ranges::count_if(
            comparison.rows, [&](const auto& row) { return row.entries[run] && row.entries[run]->speedup; });
        const std::string &label = comparison.labels[run], &base = comparison.labels[comparison.baseline];
        sentences.push_back(shared == 0
                                ? fmt::format("{} has no timed kernel and shape in common with {}.", label, base)
                                : fmt::format("{} is {:.2f}× as fast as {} (geometric mean of {}).", label,
                                              *comparison.meanSpeedups[run], base, counted(shared, "case")));
    }
    return sentences;
}

} // namespace ks
