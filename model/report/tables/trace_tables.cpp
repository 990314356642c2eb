#include "model/report/tables/trace_tables.h"

#include "model/core/units.h"

#include <algorithm>

namespace ks {

namespace {

Cell textOrUnknown(const char* text) { return *text != '\0' ? Cell(text) : Cell(); }

const char* labelOf(WorkSource source) {
    constexpr const char* kLabels[] = {"", "at least", "estimate", "file", "file", "workload", "counters"};
    return kLabels[static_cast<std::size_t>(source)];
}

const char* labelOf(IdleCause cause) { return kIdleCauseLabels[static_cast<std::size_t>(cause)]; }

/// `split` finds a row's TimeSplit.
template <class Row, class Split>
void addSplitColumns(std::vector<Column<Row>>& columns, Split split) {
    const auto part = [split](auto member) {
        return [split, member](const Row& row) { return std::invoke(member, split(row)); };
    };
    columns.push_back({{"Wall", "wall_us", Format::Time, "The step's length on the host, with the profiler running"},
                       part(&TimeSplit::wallNs)});
    columns.push_back(
        {{"Compute", "compute_us", Format::Time, "Some kernel, other than communication, or a memset was running"},
         part(&TimeSplit::computeNs)});
    columns.push_back(
        {{"Exposed comm.", "exposed_communication_us", Format::Time, "Communication ran with no compute beside it"},
         part(&TimeSplit::communicationNs)});
    columns.push_back(
        {{"Copies", "exposed_copy_us", Format::Time, "A copy ran with neither beside it"}, part(&TimeSplit::copyNs)});
    columns.push_back({{"Idle", "idle_us", Format::Time, "Nothing ran"}, part(&TimeSplit::idleTotalNs)});
}

} // namespace

std::vector<Column<KernelRow>> kernelColumns(const std::vector<KernelRow>& rows) {
    using Row = KernelRow;
    std::vector<Column<Row>> columns = {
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
        {{"", "bytes_source"}, [](const Row& row) { return nameOf(row.source); }},
        {{"Bytes", "", Format::Bytes, "Moved by all its launches; a GB is 10^9. Hover for the formula"}, &Row::bytes},
        {{"GB/s", "gbps", Format::Number, "Bytes over time, for the launches whose bytes are known"}, &Row::gbps},
        {{"% of peak", "percent_of_peak", Format::Percent,
          "Against the data sheet's bandwidth or FLOP rate, whichever binds it"},
         &Row::percentOfPeak},
        {{"", "flops", Format::Number}, &Row::flops},
        {{"TFLOP/s", "tflops", Format::Number, "FLOPs over time, for the launches whose FLOPs are known"},
         &Row::tflops},
        {{"Bound", "bound", Format::Text,
          "The limit that binds most of its time. Above the peak, its data was in the cache or its work is overstated"},
         [](const Row& row) { return row.isAbovePeak() ? Cell("above peak") : textOrUnknown(nameOf(row.bound)); }},
        {{"Source", "", Format::Text, "Of its bytes: counters, the file, a workload, or an estimate from shapes"},
         [](const Row& row) { return textOrUnknown(labelOf(row.source)); }},
        {{"Recoverable", "recoverable_us", Format::Time,
          "GPU time for each step that it would save at attainable rates"},
         &Row::recoverableNs},
        {{"Step saving", "step_saving_us", Format::Time,
          "The part of that by which the step would shorten; little where the host is the limit"},
         &Row::stepSavingNs},
    };
    if (std::ranges::none_of(rows, [](const Row& row) { return row.bestNs.has_value(); })) return columns;
    columns.push_back(
        {{"Alone", "alone_us", Format::Time, "One launch in a benchmark, with the config that the trace ran"},
         &Row::aloneNs});
    columns.push_back(
        {{"Best", "best_us", Format::Time, "One launch in a benchmark, with its best config"}, &Row::bestNs});
    columns.push_back({{"Tuning saves", "tuning_saving_us", Format::Time,
                        "GPU time for each step, if it sped up in the model as it does alone"},
                       &Row::tuningSavingNs});
    return columns;
}

const std::vector<Column<StepSplit>>& splitColumns() {
    using Row = StepSplit;
    static const std::vector<Column<Row>> columns = [] {
        std::vector<Column<Row>> all = {
            {{"Step", "name", Format::Text,
              "Warm-up and outliers are over a fifth, and three deviations, from the median"},
             [](const Row& row) {
                 return row.mark == Row::Mark::Usual ? row.name : fmt::format("{} ({})", row.name, nameOf(row.mark));
             }},
            {{"Device", "device", Format::Count, "In the order of their ids"}, &Row::device}};
        addSplitColumns(all, [](const Row& row) -> const TimeSplit& { return row; });
        all.push_back(
            {{"Launch delay", "launch_delay_us", Format::Time, "The median time from a call's start to its kernel's"},
             &Row::medianLaunchDelayNs});
        all.push_back(
            {{"Queue", "mean_queue_depth", Format::Number,
              "How many more were waiting when a kernel started, on average. Near zero, the host is the limit"},
             &Row::meanQueueDepth});
        all.push_back({{"Deepest", "deepest_queue", Format::Count, "The most that were waiting"}, &Row::deepestQueue});
        return all;
    }();
    return columns;
}

const std::vector<Column<IdleOwner>>& idleOwnerColumns() {
    using Row = IdleOwner;
    static const std::vector<Column<Row>> columns = {
        {{"The host was in", "owner", Format::Text, "The range or operator that ran instead of the next launch"},
         [](const Row& row) { return textOrUnknown(row.name.c_str()); }},
        {{"Cause", "cause"}, [](const Row& row) { return labelOf(row.cause); }},
        {{"Idle per step", "idle_us", Format::Time}, &Row::nsPerStep}};
    return columns;
}

const std::vector<Column<IdleGap>>& idleGapColumns() {
    using Row = IdleGap;
    static const std::vector<Column<Row>> columns = {
        {{"The host was in", "owner", Format::Text, "For most of the gap"},
         [](const Row& row) { return textOrUnknown(row.owner.c_str()); }},
        {{"Cause", "cause"}, [](const Row& row) { return labelOf(row.cause); }},
        {{"Gap", "length_us", Format::Time}, [](const Row& row) { return row.range.lengthNs(); }}};
    return columns;
}

std::vector<std::pair<std::string, std::string>> headlineFigures(const Trace& trace, const Summary& summary) {
    return {{"Wall time", Cell(summary.wallNs).shown(Format::Time)},
            {"GPU time", Cell(summary.gpu.timeNs).shown(Format::Time)},
            {"GPU busy", Cell(summary.busyPercent).shown(Format::Percent)},
            {"Launches", Cell(summary.gpu.count).shown(Format::Count)},
            {"Steps", trace.marksSteps ? Cell(summary.stepCount()).shown(Format::Count) : "not marked"}};
}

const std::vector<Column<RankSummary>>& rankColumns() {
    using Row = RankSummary;
    static const std::vector<Column<Row>> columns = [] {
        std::vector<Column<Row>> all = {{{"Rank", "rank"}, [](const Row& row) {
                                             return row.rank ? fmt::format("Rank {}", *row.rank)
                                                             : Path(row.path).filename().string();
                                         }}};
        addSplitColumns(all, [](const Row& row) -> const TimeSplit& { return row.mean; });
        all.push_back(
            {{"Overlap", "overlap_percent", Format::Percent, "The share of communication that runs under compute"},
             [](const Row& row) { return row.mean.overlapPercent(); }});
        all.push_back(
            {{"Waits", "waits_us", Format::Time, "In collectives, for a later rank, in each step"}, &Row::waitsNs});
        all.push_back(
            {{"Holds up", "delays_others_us", Format::Time, "How long each other rank waits for this one in a step"},
             &Row::delaysOthersNs});
        return all;
    }();
    return columns;
}

const std::vector<Column<CollectiveRow>>& collectiveColumns() {
    using Row = CollectiveRow;
    static const std::vector<Column<Row>> columns = {
        {{"Collective", "name"}, [](const Row& row) { return row.collective.name; }},
        {{"Size", "bytes", Format::Bytes, "The larger of its input and its output, on one rank"},
         [](const Row& row) { return row.collective.bytes; }},
        {{"Ranks", "ranks", Format::Count, "In its group"},
         [](const Row& row) { return row.collective.ranks > 0 ? Cell(row.collective.ranks) : Cell(); }},
        {{"Count", "count", Format::Count}, &Row::count},
        {{"Mean", "mean_us", Format::Time, "Waiting included"}, &Row::meanNs},
        {{"Transfer", "transfer_us", Format::Time, "On the rank that came last, which waited for nobody"},
         &Row::transferNs},
        {{"Waiting", "waiting_us", Format::Time, "The rest, averaged over ranks"}, &Row::waitingNs},
        {{"GB/s", "gbps", Format::Number, "Size over the transfer time; where ranks are missing, over the mean"},
         &Row::gbps},
        {{"Bus GB/s", "bus_gbps", Format::Number, "As NCCL's tests define it, to hold against the links' rate"},
         &Row::busGbps}};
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
