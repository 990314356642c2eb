#include "model/report/tables/run_tables.h"

#include "model/core/text/json.h"
#include "model/core/text/text.h"
#include "model/report/bandwidth_colour.h"
#include "model/report/tables/metric_columns.h"

namespace ks {
namespace {

Cell nanoseconds(std::optional<double> us) { return us ? Cell(*us * 1e3) : Cell(); }

template <class Member>
auto ofConfig(Member member) {
    return [member](const ConfigRow& row) { return row.config != nullptr ? Cell(row.config->*member) : Cell(); };
}

} // namespace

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
        {{"GB/s", "gbps", Format::Number, "Coloured by its share of the device's peak bandwidth"},
         &Row::gbps,
         bandwidthMeterOf},
        {{"TFLOP/s", "tflops", Format::Number, "The workload's FLOPs over time"}, &Row::tflops},
        {{"Regs", "registers", Format::Count, "Registers for each thread"}, ofConfig(&Config::registers)},
        {{"Spills", "spills", Format::Count, "Local memory for each thread, in 4-byte words, as Triton counts spills"},
         ofConfig(&Config::spills)},
        {{"Shared", "shared_bytes", Format::Bytes, "Static and dynamic shared memory for each block"},
         ofConfig(&Config::sharedBytes)},
    };
    std::vector<bool> hasMetric;
    for (const Case& benchCase : run.cases) {
        for (const Config& config : benchCase.configs) markPresent(config.metrics, hasMetric);
    }
    return columns + metricColumns<Row>(hasMetric, [](const Row& row) {
               return row.config != nullptr ? &row.config->metrics : nullptr;
           });
}

std::vector<Column<ListStanding>> listColumns() {
    using Row = ListStanding;
    using Data = Heading::Data;
    return {
        {{"List", "list", Format::Text, "A named list of configs, or else a run", Data::OnlyCsv}, &Row::name},
        {inJson("name"), &Row::name},
        {{"Configs", "configs", Format::Count}, &Row::configs},
        {{"Never win", "never_win", Format::Count, "Its configs that are best, or tied with the best, on no shape",
          Data::OnlyCsv},
         &Row::neverWin},
        {{"At worst", "worst_slowdown", Format::Ratio, "Its best config against the best of all, on its worst shape"},
         &Row::worstSlowdown},
        {{"Wins", "wins", Format::Text, "The shapes on which it has the best config, or a tie", Data::OnlyCsv},
         [](const Row& row) { return joined(row.wins, "; "); }},
        {{"Loses", "losses", Format::Text, "", Data::OnlyCsv}, [](const Row& row) { return joined(row.losses, "; "); }},
        {{"Unclear", "unclear", Format::Text, "The shapes on which its run cannot be told from another", Data::OnlyCsv},
         [](const Row& row) { return joined(row.unclear, "; "); }},
        {inJson("unclear"), [](const Row& row) { return Cell::structure(row.unclear); }},
        {inJson("wins"), [](const Row& row) { return Cell::structure(row.wins); }},
        {inJson("losses"), [](const Row& row) { return Cell::structure(row.losses); }}};
}

Table pointTable(const std::shared_ptr<const ParameterSpace>& space,
                 std::shared_ptr<const std::vector<std::uint32_t>> points) {
    std::vector<Column<std::uint32_t>> columns = {
        {{"Run", "run"}, [space](std::uint32_t i) { return space->comparison->labels[space->points[i].run]; }},
        {{"Time", "median_us", Format::Time, "Its median, or the time that its tuner stated"},
         [space](std::uint32_t i) {
             return space->points[i].slowdown ? Cell(*space->points[i].standing->medianUs * 1e3) : Cell();
         }},
        {{"vs best", "slowdown", Format::Ratio, "Its time over the best of all runs"},
         [space](std::uint32_t i) { return space->points[i].slowdown; }},
        {{"Status", "status"}, [space](std::uint32_t i) -> std::string {
             const ParameterSpace::Point& point = space->points[i];
             return i == space->winner ? "best" : point.isNearBest ? "near best" : point.config->status;
         }}};
    if (space->comparison->runs.size() == 1) columns.erase(columns.begin());
    for (const ParameterSpace::Axis& axis : space->axes) {
        if (&axis == &space->axes.back() || (&axis == space->axes.data() && space->comparison->runs.size() > 1))
            continue;
        columns.push_back({{axis.name, axis.name, Format::Count}, [space, name = axis.name](std::uint32_t i) {
                               const Value* value = space->points[i].config->params.find(name);
                               return value == nullptr                               ? Cell()
                                      : std::holds_alternative<std::int64_t>(*value) ? Cell(numberOf(*value))
                                                                                     : Cell(textOf(*value));
                           }});
    }
    return {std::move(points), columns};
}

CellStyle bandwidthMeterOf(const ConfigRow& row) {
    // A run does not say its FLOP peak. This is below the ridge of an A100 or an H100, even in fp32.
    constexpr double kMostFlopsPerByte = 8;
    return meterOf(row.percentOfPeak, row.tflops.value_or(0) * 1e3 < kMostFlopsPerByte * row.gbps.value_or(0));
}

} // namespace ks
