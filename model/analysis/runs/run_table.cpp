#include "model/analysis/runs/run_table.h"

#include "model/core/text/pattern.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace ks {
namespace {

std::string outcomeOf(const Config& config, const Standing& standing, bool isBest) {
    if (!config.ok()) return config.status;
    if (!standing.medianUs) return isBest ? "chosen" : config.verified ? "checked" : "untimed";
    if (config.baseline && !isBest) return "baseline";
    if (standing.tiedWithBest) return isBest ? "best" : "tie";
    return config.droppedInRound ? fmt::format("out in round {}", *config.droppedInRound) : "slower";
}

ConfigRow makeRow(const Run& run, std::size_t caseIndex, const Ranking& ranking, std::size_t configIndex) {
    const Config& config = run.cases[caseIndex].configs[configIndex];
    ConfigRow row{
        caseIndex, configIndex, config.name, &config, ranking.standings[configIndex], ranking.best == configIndex};
    row.outcome = outcomeOf(config, row.standing, row.isBest);
    if (config.chosen && config.ok() && run.tool == "kernelscope") row.outcome += ", in use";
    if (!config.wrongOn.empty()) row.outcome += ", wrong on " + counted(config.wrongOn.size(), "other shape");
    const double us = row.standing.medianUs.value_or(0);
    if (us <= 0) return row;
    if (ranking.best && ranking.standings[*ranking.best].medianUs > 0)
        row.slowdown = us / *ranking.standings[*ranking.best].medianUs;
    if (config.bytes) row.gbps = *config.bytes / us / 1e3;
    if (config.flops) row.tflops = *config.flops / us / 1e6;
    if (row.gbps && run.referenceGbps() > 0) row.percentOfPeak = 100 * *row.gbps / *run.referenceGbps();
    return row;
}

} // namespace

RunTable tabulateRun(std::shared_ptr<const Run> run) {
    RunTable table{std::move(run)};
    for (std::size_t index = 0; index < table.run->cases.size(); ++index) {
        const Case& benchCase = table.run->cases[index];
        const Ranking ranking = rankConfigs(benchCase);
        for (const std::size_t config : ranking.order)
            table.configs.push_back(makeRow(*table.run, index, ranking, config));
        ConfigRow& row = table.cases.emplace_back(ranking.best ? makeRow(*table.run, index, ranking, *ranking.best)
                                                               : ConfigRow{index});
        row.label = caseTitle(benchCase);
        row.slowdown.reset();
        const bool waiting = std::ranges::any_of(
            benchCase.configs, [](const Config& config) { return config.status == status::kPending || config.ok(); });
        if (!ranking.best)
            row.outcome = waiting                                             ? status::kPending
                          : table.run->cancelled && benchCase.message.empty() ? status::kCancelled
                                                                              : "no winner";
        else if (benchCase.reference.empty())
            row.outcome = counted(benchCase.configs.size(), "config"); // Other tuners say nothing of checking.
        else if (row.config->verified)
            row.outcome = benchCase.cached ? "verified, cached" : "verified";
        else
            row.outcome = benchCase.cached ? "unverified, cached" : "unverified";
        if (ranking.best && !row.config->wrongOn.empty())
            row.outcome = "wrong on " + counted(row.config->wrongOn.size(), "other shape") + "; here " + row.outcome;
    }
    return table;
}

std::vector<std::string> varyingParameters(const Case& benchCase) {
    std::vector<std::string> names;
    std::map<std::string, std::pair<const Value*, bool>> firstValues;
    for (const Config& config : benchCase.configs) {
        for (const auto& [name, value] : config.params) {
            const auto [entry, isNew] = firstValues.try_emplace(name, &value, false);
            if (isNew)
                names.push_back(name);
            else if (*entry->second.first != value)
                entry->second.second = true;
        }
    }
    std::erase_if(names, [&](const std::string& name) { return !firstValues[name].second; });
    return names;
}

std::string compactName(const Config& config, const std::vector<std::string>& varying) {
    std::vector<std::string> values;
    for (const std::string& name : varying) {
        if (const Value* value = config.params.find(name)) values.push_back(textOf(*value));
    }
    return values.empty() ? config.name : joined(values, "/");
}

std::string labelledName(const Config& config, const std::vector<std::string>& varying) {
    static const Pattern telling("^(?:BLOCK_SIZE_|BLOCK_|num_)?(.+)");
    const auto shortOf = [](const std::string& name) { return telling.capture(name); };
    std::vector<std::string> parts;
    for (const std::string& name : varying) {
        const Value* value = config.params.find(name);
        if (value == nullptr) continue;
        constexpr std::size_t kMostShortened = 20; // Each is held against all the others.
        const bool isClear =
            varying.size() <= kMostShortened && std::ranges::count(varying, shortOf(name), shortOf) == 1;
        parts.push_back((isClear ? shortOf(name) : name) + ' ' + textOf(*value));
    }
    return parts.empty() ? config.name : joined(parts, " · ");
}

std::string caseTitle(const Case& benchCase) {
    return benchCase.shape.empty() ? benchCase.kernel : benchCase.kernel + "  " + benchCase.shape;
}

std::string describeConditions(const Run& run) {
    static const std::map<std::string, std::string> methods = {
        {"cupti", "CUPTI records"}, {"events", "CUDA events"}, {"clock", "the CPU's clock"}};
    std::vector<std::string> parts{run.device.empty() ? "unknown device" : run.device};
    if (run.tool != Run().tool && !run.tool.empty()) parts.push_back("from " + run.tool);
    if (!run.driver.empty()) parts.push_back((run.backend == "cuda" ? "driver " : "") + run.driver);
    if (!run.timing.empty())
        parts.push_back("timed by " + (methods.contains(run.timing) ? methods.at(run.timing) : run.timing));
    if (!run.cache.empty()) parts.push_back(run.cache + " cache");
    if (run.copyGbps) parts.push_back(fmt::format("copy rate {} GB/s", formatNumber(*run.copyGbps)));
    return joined(parts, ", ");
}

std::string describeWhole(const WholeTiming& whole) {
    std::string text = fmt::format("Whole workload{}{}: ", whole.shape.empty() ? "" : " at ", whole.shape);
    if (!whole.passUs.empty()) {
        const double us = describe(whole.passUs).median;
        text += fmt::format("{} (median of {} × {} passes), ", formatTime(us * 1e3), whole.passUs.size(), whole.times);
        if (whole.baselineUs) text += fmt::format("{:.3f}× the baseline, ", us / *whole.baselineUs);
    }
    text += fmt::format("peak memory {}; ", formatBytes(whole.peakBytes));
    if (!whole.mismatches.empty()) return text + "WRONG: " + joined(whole.mismatches, "; ");
    return text + (whole.verified ? "verified" : "unverified");
}

ParameterGrid gridOver(std::span<const ConfigRow> configs, const std::string& across, const std::string& down) {
    std::set<Value> columns, rows;
    std::map<std::pair<Value, Value>, const ConfigRow*> fastest;
    for (const ConfigRow& row : configs) {
        const Value* x = row.config->params.find(across);
        const Value* y = row.config->params.find(down);
        if (x == nullptr || y == nullptr) continue;
        columns.insert(*x);
        rows.insert(*y);
        fastest.try_emplace({*x, *y}, &row); // The rows come ranked.
    }
    ParameterGrid grid{{columns.begin(), columns.end()}, {rows.begin(), rows.end()}};
    for (const Value& y : grid.rows) {
        for (const Value& x : grid.columns) {
            const auto found = fastest.find({x, y});
            grid.cells.push_back(found != fastest.end() ? found->second : nullptr);
        }
    }
    return grid;
}

std::span<const ConfigRow> rowsOfCase(const RunTable& table, std::size_t caseIndex) {
    return std::ranges::equal_range(table.configs, caseIndex, {}, &ConfigRow::caseIndex);
}

} // namespace ks
