#include "model/analysis/runs/run_table.h"

#include "model/core/text.h"
#include "model/core/units.h"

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
    const double us = row.standing.medianUs.value_or(0);
    if (us <= 0) return row;
    if (ranking.best && ranking.standings[*ranking.best].medianUs > 0)
        row.slowdown = us / *ranking.standings[*ranking.best].medianUs;
    if (config.bytes) row.gbps = *config.bytes / us / 1e3;
    if (config.flops) row.tflops = *config.flops / us / 1e6;
    if (row.gbps && run.referenceGbps() > 0) row.percentOfPeak = 100 * *row.gbps / *run.referenceGbps();
    return row;
}

Cell nanoseconds(std::optional<double> us) { return us ? Cell(*us * 1e3) : Cell(); }

template <class Member>
auto ofConfig(Member member) {
    return [member](const ConfigRow& row) { return row.config != nullptr ? Cell(row.config->*member) : Cell(); };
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
    }
    return table;
}

std::vector<Column<ConfigRow>> configColumnsFor(const Run& run) {
    using Row = ConfigRow;
    std::vector<Column<Row>> columns = {
        {{"Config", "config", Format::Text, "A kernel's row shows its best config"}, &Row::label},
        {{"Result", "result", Format::Text,
          "A tie cannot be told from the best by its samples; hover over a failure for its reason"},
         &Row::outcome},
        {{"Time", "median_us", Format::Time, "The median of its samples"},
         [](const Row& row) { return nanoseconds(row.standing.medianUs); }},
        {{"±", "ci_half_width_us", Format::Time,
          "Half the width of the median's 95% confidence interval; it needs six samples"},
         [](const Row& row) {
             return row.standing.hasInterval()
                        ? nanoseconds((row.standing.samples->high - row.standing.samples->low) / 2)
                        : Cell();
         }},
        {{"vs best", "slowdown", Format::Ratio, "Its time over the best config's"}, &Row::slowdown},
        {{"Bytes", "", Format::Bytes, "Moved by one launch; a GB is 10^9"},
         [](const Row& row) { return row.config != nullptr ? Cell(row.config->bytes) : Cell(); }},
        {{"", "gb", Format::Number},
         [](const Row& row) {
             return row.config != nullptr && row.config->bytes ? Cell(*row.config->bytes / kBytesPerGb) : Cell();
         }},
        {{"GB/s", "gbps", Format::Number, "Coloured by its share of the device's peak bandwidth"}, &Row::gbps},
        {{"TFLOP/s", "tflops", Format::Number, "The workload's FLOPs over time"}, &Row::tflops},
        {{"Regs", "registers", Format::Count, "Registers for each thread"}, ofConfig(&Config::registers)},
        {{"Spills", "spills", Format::Count, "Local memory for each thread, in 4-byte words, as Triton counts spills"},
         ofConfig(&Config::spills)},
        {{"Shared", "shared_bytes", Format::Bytes, "Static and dynamic shared memory for each block"},
         ofConfig(&Config::sharedBytes)},
    };
    const auto hasCounters = [](const Case& benchCase) {
        return std::ranges::any_of(benchCase.configs,
                                   [](const Config& config) { return config.counters != Counters(); });
    };
    if (std::ranges::none_of(run.cases, hasCounters)) return columns;
    const auto counter = [](std::optional<double> Counters::* member) {
        return [member](const Row& row) { return row.config != nullptr ? Cell(row.config->counters.*member) : Cell(); };
    };
    columns.push_back(
        {{"DRAM", "dram_bytes", Format::Bytes,
          "Read and written in one launch, by Nsight Compute. Writes still in L2 at its end are not counted"},
         counter(&Counters::dramBytes)});
    columns.push_back(
        {{"DRAM %", "dram_percent", Format::Percent, "DRAM throughput against its peak, by Nsight Compute"},
         counter(&Counters::dramPercent)});
    columns.push_back(
        {{"Occupancy", "achieved_occupancy_percent", Format::Percent, "Achieved occupancy, by Nsight Compute"},
         counter(&Counters::occupancyPercent)});
    return columns;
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
