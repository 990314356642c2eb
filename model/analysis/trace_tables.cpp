#include "model/analysis/trace_tables.h"

#include "model/core/units.h"

namespace ks {

const std::vector<Column<KernelRow>>& kernelColumns() {
    using Row = KernelRow;
    static const std::vector<Column<Row>> columns = {
        {{"", "name"}, &Row::name},
        {{"Kernel", "short_name", Format::Text, "A short form of the name; hover over one for the name as in the file"},
         &Row::shortName},
        {{"", "category"}, [](const Row& row) { return row.category.name; }},
        {{"Category", "", Format::Text, "From the patterns in categories.json"},
         [](const Row& row) { return row.category.label; }},
        {{"Count", "count", Format::Count, "Launches"}, &Row::count},
        {{"Total", "time_us", Format::Time, "The sum of its launches' durations"}, &Row::timeNs},
        {{"Mean", "mean_us", Format::Time, "Total over count"}, &Row::meanNs},
        {{"% time", "percent", Format::Percent, "Its share of the GPU time in view"}, &Row::percent},
        {{"", "bytes", Format::Bytes}, &Row::bytes},
        {{"", "bytes_source"}, &Row::bytesSource},
        {{"GB", "", Format::Number,
          "Moved by all its launches, in 10^9 bytes: Inductor's kernel_num_gb, or the size of a copy"},
         [](const Row& row) { return row.bytes ? Cell(*row.bytes / kBytesPerGb) : Cell(); }},
        {{"GB/s", "gbps", Format::Number, "Bytes over time, for the launches whose bytes are known"}, &Row::gbps},
        {{"% of peak", "percent_of_peak", Format::Percent, "GB/s against the peak bandwidth of the device's memory"},
         &Row::percentOfPeak},
        {{"", "flops", Format::Number}, &Row::flops},
    };
    return columns;
}

const std::vector<Column<CategoryTotal>>& categoryColumns() {
    using Row = CategoryTotal;
    static const std::vector<Column<Row>> columns = {
        {{"", "name"}, [](const Row& row) { return row.category.name; }},
        {{"Category", "", Format::Text, "From the patterns in categories.json"},
         [](const Row& row) { return row.category.label; }},
        {{"Count", "count", Format::Count, "Launches"}, &Row::count},
        {{"Total", "time_us", Format::Time, "The sum of its launches' durations"}, &Row::timeNs},
        {{"% time", "percent", Format::Percent, "Its share of the GPU time in view"}, &Row::percent},
    };
    return columns;
}

const std::vector<Column<StepTotal>>& stepColumns() {
    using Row = StepTotal;
    static const std::vector<Column<Row>> columns = {
        {{"Step", "name", Format::Text, "A range that the profiler marked on the host"}, &Row::name},
        {{"Wall time", "wall_us", Format::Time, "The step's length on the host, with the profiler running"},
         &Row::wallNs},
        {{"GPU time", "gpu_time_us", Format::Time, "The sum of the GPU events that it launched"}, &Row::timeNs},
        {{"Launches", "gpu_events", Format::Count, "Kernels, copies and memsets"}, &Row::count},
    };
    return columns;
}

const std::vector<Column<SliceRow>>& sliceColumns() {
    using Row = SliceRow;
    static const std::vector<Column<Row>> columns = {
        {{"Slice", "name", Format::Text, "Name as in the file"}, &Row::name},
        {{"Count", "count", Format::Count, "Slices of this name on host threads"}, &Row::count},
        {{"Self", "self_us", Format::Time, "Time not inside any child slice"}, &Row::selfNs},
        {{"% self", "self_percent", Format::Percent, "Its share of all self time in view"}, &Row::selfPercent},
        {{"Total", "total_us", Format::Time, "Time with its children; a recursive call counts once"}, &Row::totalNs},
    };
    return columns;
}

} // namespace ks
