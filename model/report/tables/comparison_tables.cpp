#include "model/report/tables/comparison_tables.h"

#include "model/analysis/runs/run_table.h"
#include "model/core/text/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace ks {
namespace {

using Entry = Comparison::Entry;
using Row = Comparison::Row;

template <class Read>
auto ofEntry(std::size_t run, const Read& read) {
    return [run, read](const Row& row) { return row.entries[run] ? Cell(read(*row.entries[run])) : Cell(); };
}

std::string intervalText(const std::pair<double, double>& interval) {
    return fmt::format("{:.3f}–{:.3f}", interval.first, interval.second);
}

void addJudgementColumns(std::vector<Column<Row>>& columns, std::size_t run, const std::string& label,
                         const Comparison& comparison) {
    columns.push_back({{"Speed-up", label + "_speedup", Format::Ratio, "The baseline's time over this run's"},
                       ofEntry(run, [](const Entry& entry) { return entry.speedup; })});
    const auto intervalOf = [](const Entry& entry) {
        return entry.judgement && entry.judgement->interval ? Cell(intervalText(*entry.judgement->interval)) : Cell();
    };
    const bool hasIntervals =
        std::ranges::any_of(comparison.rows, [&](const Row& row) { return ofEntry(run, intervalOf)(row).known(); });
    if (hasIntervals)
        columns.push_back({{"95% interval", label + "_interval", Format::Text,
                            "Of the speed-up, from the samples; drift is not in it"},
                           ofEntry(run, intervalOf)});
    columns.push_back({{"Verdict", label + "_verdict", Format::Text, "Hover over one for its reason"},
                       [run, base = comparison.baseline](const Row& row) {
                           const auto& entry = row.entries[run];
                           if (!entry || !row.entries[base]) return Cell("no partner");
                           return entry->judgement         ? Cell(nameOf(entry->judgement->verdict))
                                  : entry->best == nullptr ? Cell("no winner")
                                                           : Cell();
                       }});
    columns.push_back({{"Changed", label + "_changed", Format::Text,
                        "The parameters in which this run's winner differs from the baseline's"},
                       ofEntry(run, [](const Entry& entry) { return entry.changes; })});
}

} // namespace

std::vector<std::vector<std::string>> winnerLabels(const Comparison& comparison, ConfigNamer name) {
    std::map<std::string, std::map<std::string, std::size_t>> positions; // By kernel and parameter.
    std::vector<std::vector<std::string>> labels;
    for (std::size_t run = 0; run < comparison.runs.size(); ++run) {
        labels.emplace_back(comparison.runs[run]->cases.size(), "no winner");
        for (const Row& row : comparison.rows) {
            if (!row.entries[run]) continue;
            auto& positionOf = positions[row.kernel];
            for (const Config& config : comparison.caseOf(*row.entries[run]).configs) {
                for (const auto& item : config.params) positionOf.try_emplace(item.first, positionOf.size());
            }
        }
    }
    for (const Row& row : comparison.rows) {
        std::vector<std::string> varying;
        for (const auto& entry : row.entries) {
            if (entry) std::ranges::move(varyingParameters(comparison.caseOf(*entry)), std::back_inserter(varying));
        }
        std::ranges::sort(varying, {},
                          [&](const std::string& parameter) { return positions.at(row.kernel).at(parameter); });
        varying.erase(std::ranges::unique(varying).begin(), varying.end());
        for (const auto& entry : row.entries) {
            if (entry && entry->best != nullptr)
                labels[entry->run][entry->caseIndex] =
                    name(*entry->best, varying) + (entry->best->wrongOn.empty() ? "" : " (wrong elsewhere)");
        }
    }
    return labels;
}

Table comparisonTable(const std::shared_ptr<const Comparison>& comparison, ConfigNamer name) {
    std::vector<Column<Row>> columns{{{"Case", "", Format::Text, "A kernel on a shape"}, &Row::title},
                                     {{"", "kernel"}, &Row::kernel},
                                     {{"", "shape"}, &Row::shape}};
    const auto winners = winnerLabels(*comparison, name);
    for (std::size_t run = 0; run < comparison->runs.size(); ++run) {
        const std::string& label = comparison->labels[run];
        columns.push_back({{comparison->runs.size() > 1 ? label : "Best time", label + "_us", Format::Time,
                            "The time of this run's best config; hover for which. A library's kernel is never that"},
                           ofEntry(run, [](const Entry& entry) {
                               return entry.standing.medianUs ? Cell(*entry.standing.medianUs * 1e3) : Cell();
                           })});
        columns.push_back(
            {{"Winner", label + "_config", Format::Text, "The parameters that vary; hover for the whole config"},
             ofEntry(run, [byCase = winners[run]](const Entry& entry) { return byCase[entry.caseIndex]; })});
        if (run != comparison->baseline) addJudgementColumns(columns, run, label, *comparison);
    }
    return {sharedMember(comparison, &Comparison::rows), columns};
}

std::vector<std::string> describeSpeedups(const Comparison& comparison) {
    std::vector<std::string> sentences;
    for (std::size_t run = 0; run < comparison.runs.size(); ++run) {
        if (run == comparison.baseline) continue;
        const Comparison::Total& total = comparison.totals[run];
        const std::string &label = comparison.labels[run], &base = comparison.labels[comparison.baseline];
        if (total.sharedCases == 0) {
            sentences.push_back(fmt::format("{} has no timed kernel and shape in common with {}.", label, base));
            continue;
        }
        std::vector<std::string> counts;
        for (const Verdict verdict : {Verdict::Faster, Verdict::Slower, Verdict::Same, Verdict::Unclear}) {
            if (const std::size_t count = total.counts[static_cast<std::size_t>(verdict)]; count > 0)
                counts.push_back(fmt::format("{} {}", count, nameOf(verdict)));
        }
        sentences.push_back(fmt::format("{} is {:.2f}× as fast as {} (geometric mean of {}{}): {}.", label,
                                        *total.speedup, base, counted(total.sharedCases, "case"),
                                        total.interval ? ", " + intervalText(*total.interval) : "",
                                        joined(counts, ", ")));
    }
    return sentences;
}

std::vector<std::string> describeUnpaired(const Comparison& comparison) {
    std::vector<std::string> sentences;
    for (const Row& row : comparison.rows) {
        std::vector<std::string> holders;
        for (const auto& entry : row.entries) {
            if (entry) holders.push_back(comparison.labels[entry->run]);
        }
        if (holders.size() < row.entries.size())
            sentences.push_back(fmt::format("{} is only in {}.", row.title(), joined(holders, ", ")));
    }
    return sentences;
}

std::vector<std::string> describeDoubts(const Comparison& comparison) {
    std::vector<std::string> sentences;
    for (const Row& row : comparison.rows) {
        for (const auto& entry : row.entries) {
            if (entry && entry->judgement && entry->judgement->verdict == Verdict::Unclear)
                sentences.push_back(fmt::format("{}{}: {}", row.title(),
                                                row.entries.size() > 2 ? " in " + comparison.labels[entry->run] : "",
                                                entry->judgement->reason));
        }
    }
    return sentences;
}

} // namespace ks
