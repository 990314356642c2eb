#include "model/report/tables/kernel_tables.h"

#include "model/report/bandwidth_colour.h"
#include "model/report/tables/metric_columns.h"

namespace ks {
namespace {

using Row = KernelRow;
using Data = Heading::Data;

const char* labelOf(WorkSource source) {
    constexpr const char* kLabels[] = {"", "at least", "estimate", "file", "file", "workload", "sampled", "counters"};
    return kLabels[static_cast<std::size_t>(source)];
}

std::vector<Column<Row>> timeColumns() {
    return {
        {{"", "name"}, &Row::name},
        {{"Kernel", "short_name", Format::Text, "A short form of the name; hover over one for the name as in the file"},
         &Row::shortName,
         [](const Row& row) { return CellStyle{.swatchRgb = row.category.rgb, .isCode = true}; },
         &Row::name},
        {{"", "category"}, [](const Row& row) { return row.category.name; }},
        {{"Category", "", Format::Text, "From the patterns in categories.json"},
         [](const Row& row) { return row.category.label; }},
        {{"Count", "count", Format::Count, "Launches"}, &Row::count},
        {{"Total", "time_us", Format::Time, "The sum of its launches' durations"}, &Row::timeNs},
        {{"Mean", "mean_us", Format::Time, "Total over count", Data::OnlyCsv}, &Row::meanNs},
        {inJson("mean_us"), [](const Row& row) { return row.meanNs() / 1e3; }},
        {inJson("min_us", Format::Time), &Row::shortestNs},
        {inJson("max_us", Format::Time), &Row::longestNs},
        {{"% time", "percent", Format::Percent, "Its share of the GPU time in view"}, &Row::percent}};
}

std::vector<Column<Row>> rateColumns(const Interpretation& meaning, bool hasNeeds) {
    const auto explanation = [meaning](const Row& row) { return explainWork(meaning, row); };
    return {
        {{"", "bytes", Format::Bytes}, [](const Row& row) { return Cell::whole(row.bytes); }},
        {{"", "bytes_source"}, [](const Row& row) { return row.bytes ? Cell(nameOf(row.source)) : Cell(); }},
        {inJson("launches_with_bytes"), [](const Row& row) { return row.withBytes.count; }},
        {inJson("time_with_bytes_us", Format::Time), [](const Row& row) { return row.withBytes.timeNs; }},
        {{"Bytes", "", Format::Bytes, "Moved by all its launches; a GB is 10^9. Hover for the formula"}, &Row::bytes},
        {{hasNeeds ? "Of needed" : "", "", Format::Ratio,
          "Its measured traffic over the bytes that its operator's shapes need"},
         &Row::excess},
        {inJson("needed_bytes", Format::Bytes), [](const Row& row) { return Cell::whole(row.neededBytes); }},
        {inJson("traffic_over_needed"), &Row::excess},
        {{"GB/s", "gbps", Format::Number, "Bytes over time, for the launches whose bytes are known"}, &Row::gbps},
        {{"% of peak", "percent_of_peak", Format::Percent,
          "Against the data sheet's bandwidth or FLOP rate, whichever binds it"},
         &Row::percentOfPeak,
         [](const Row& row) {
             return meterOf(row.percentOfPeak,
                            !row.isAbovePeak() && (row.bound == Bound::Memory || row.bound == Bound::Compute),
                            row.isWasteful);
         },
         explanation},
        {inJson("percent_of_peak_bandwidth"), &Row::percentOfBandwidth},
        {inJson("above_peak"), &Row::isAbovePeak},
        {{"", "flops", Format::Number}, [](const Row& row) { return Cell::whole(row.flops); }},
        {{"TFLOP/s", "tflops", Format::Number, "FLOPs over time, for the launches whose FLOPs are known"},
         &Row::tflops},
        {{"Bound", "bound", Format::Text,
          "The roof that it would meet first, if it had no other fault. Above the peak, its data was in the cache or "
          "its work is overstated",
          Data::OnlyCsv},
         [](const Row& row) {
             return row.isAbovePeak() ? Cell("above peak") : Cell::textOrUnknown(nameOf(row.bound));
         }},
        {inJson("bound"), [](const Row& row) { return Cell::textOrUnknown(nameOf(row.bound)); }},
        {{"Source", "", Format::Text, "Of its bytes: counters, the file, a workload, or an estimate from shapes"},
         [](const Row& row) { return Cell::textOrUnknown(labelOf(row.source)); }},
        {{"Recoverable", "recoverable_us", Format::Time,
          "GPU time for each step that it would save at attainable rates"},
         &Row::recoverableNs},
        {{"Step saving", "step_saving_us", Format::Time,
          "By how much the step would then shorten, in the replay; little where the host is the limit"},
         &Row::stepSavingNs},
        {{"On path", "path_us", Format::Time, "Its time on the critical path of the median step"}, &Row::pathNs},
        {{"Slack", "slack_us", Format::Time,
          "How much longer any one of its launches could take before that step would"},
         &Row::slackNs},
        {inJson("explanation"), explanation}};
}

/// People see them only where some rate is of a part of its row.
std::vector<Column<Row>> coverageColumns(const std::vector<Row>& rows) {
    const bool lacksBytes =
        std::ranges::any_of(rows, [](const Row& row) { return row.gbps && row.coveragePercent() < 100; });
    const bool lacksFlops =
        std::ranges::any_of(rows, [](const Row& row) { return row.tflops && row.flopsPercent < 100; });
    return {{{lacksBytes ? "GB/s covers" : "", "coverage_percent", Format::Percent,
              "The share of its time that its bytes, GB/s, % of peak and bound are known for"},
             &Row::coveragePercent},
            {{lacksFlops ? "TFLOP/s covers" : "", "flops_coverage_percent", Format::Percent,
              "The share of its time that its FLOPs are known for"},
             &Row::flopsPercent}};
}

std::vector<Column<Row>> benchmarkColumns(bool areShown) {
    std::vector<Column<Row>> columns = {
        {{"Alone", "alone_us", Format::Time, "One launch in a benchmark, with the config that the trace ran"},
         &Row::aloneNs},
        {{"Best", "best_us", Format::Time, "One launch in a benchmark, with its best config"}, &Row::bestNs},
        {{"Tuning saves", "tuning_saving_us", Format::Time,
          "By how much the step would shorten, if it sped up in the model as it does alone"},
         &Row::tuningSavingNs}};
    for (Column<Row>& column : columns) {
        if (!areShown) column.heading = inJson(column.heading.key, Format::Time);
    }
    return columns;
}

} // namespace

std::vector<Column<KernelRow>> kernelColumns(const Interpretation& meaning, const std::vector<KernelRow>& rows) {
    std::vector<bool> hasMetric;
    for (const Row& row : rows) markPresent(row.metrics, hasMetric);
    auto measured = metricColumns<Row>(hasMetric, [](const Row& row) { return &row.metrics; });
    // A sum over whichever launches were sampled says nothing to people.
    for (const MetricId id : {kReadBytes, kWriteBytes}) {
        const auto total =
            std::ranges::find(measured, allMetrics()[id].key, [](const auto& one) { return one.heading.key; });
        if (total == measured.end()) continue;
        Column<Row> each{{titlePerLaunch(allMetrics()[id]), "", Format::Bytes,
                          "DRAM traffic, as a mean over the launches that were measured"},
                         [id](const Row& row) { return row.perLaunch(id); }};
        total->heading.title.clear();
        measured.insert(total, std::move(each));
    }
    for (std::size_t id = 0; id < allMetrics().size(); ++id) {
        if (id >= hasMetric.size() || !hasMetric[id])
            measured.push_back({inJson(allMetrics()[id].key), [](const Row&) { return Cell(); }});
    }
    return timeColumns() +
           rateColumns(meaning, std::ranges::any_of(rows, [](const Row& row) { return row.excess.has_value(); })) +
           benchmarkColumns(std::ranges::any_of(rows, [](const Row& row) { return row.bestNs.has_value(); })) +
           coverageColumns(rows) + measured;
}

std::vector<Column<CategoryTotal>> categoryColumns() {
    using Total = CategoryTotal;
    return {{{"", "name"}, [](const Total& row) { return row.category.name; }},
            {{"Category", "", Format::Text, "From the patterns in categories.json"},
             [](const Total& row) { return row.category.label; },
             [](const Total& row) { return CellStyle{.swatchRgb = row.category.rgb}; }},
            {{"Count", "count", Format::Count, "Launches"}, &Total::count},
            {{"Total", "time_us", Format::Time, "The sum of its launches' durations"}, &Total::timeNs},
            {{"% time", "percent", Format::Percent, "Its share of the GPU time in view"},
             &Total::percent,
             [](const Total& row) { return CellStyle{.barFraction = row.percent / 100}; }}};
}

} // namespace ks
