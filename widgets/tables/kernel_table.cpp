#include "widgets/tables/kernel_table.h"

#include "model/qt/strings.h"
#include "model/report/tables/kernel_tables.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>

#include <algorithm>
#include <set>

namespace ks {
namespace {

constexpr const char *kMemoryMeter = "Memory, of peak", *kComputeMeter = "Compute, of peak";

const KernelRow& rowOf(const KernelGroups& shown, RowRef row) {
    return (row.isGroup ? shown.groups : shown.kernels)[row.index];
}

std::uint64_t identityOf(const KernelGroups& shown, RowRef row) {
    const std::uint64_t group = row.isGroup || shown.groups.empty() ? 0 : shown.groups[shown.groupOf[row.index]].nameId;
    return group << 32 | rowOf(shown, row).nameId;
}

bool isAboutWork(const Heading& heading) {
    static const std::set<std::string> titles = {"Bytes",   "GB/s",  "% of peak", kMemoryMeter, kComputeMeter,
                                                 "TFLOP/s", "Bound", "Source",    "Recoverable"};
    return titles.contains(heading.title);
}

bool someSaveTime(const std::vector<KernelRow>& rows) {
    return std::ranges::any_of(rows, [](const KernelRow& row) { return row.stepSavingNs > 0; });
}

/// The report's columns, with a meter for each of the two limits. Counts and times are divided by `steps`.
std::vector<Column<KernelRow>> columnsFor(const Interpretation& meaning, const std::vector<KernelRow>& rows,
                                          std::optional<double> steps) {
    std::vector<Column<KernelRow>> columns = kernelColumns(meaning, rows);
    const auto titled = [&](const char* title) {
        return std::ranges::find(columns, title, [](const auto& column) { return column.heading.title; });
    };
    columns.insert(titled("% of peak"),
                   {{{kMemoryMeter, "", Format::Percent, "Its bandwidth against the data sheet's"},
                     &KernelRow::percentOfBandwidth},
                    {{kComputeMeter, "", Format::Percent,
                      "Its FLOP rate against the data sheet's; with no FLOP count, how active its busiest units were"},
                     &KernelRow::percentOfCompute}});
    const bool lacksRates = !hasRates(rows);
    for (Column<KernelRow>& column : columns) {
        if (lacksRates && (isAboutWork(column.heading) || column.heading.key == "step_saving_us"))
            column.value = [](const KernelRow&) { return Cell(); };
    }
    if (!steps) return columns;
    const bool isInEveryStep =
        std::ranges::all_of(rows, [&](const KernelRow& row) { return static_cast<double>(row.count) >= *steps; });
    *titled("Count") = {
        {"Launches", "launches_per_step", isInEveryStep ? Format::Count : Format::Number, "In each step"},
        [steps](const KernelRow& row) { return static_cast<double>(row.count) / *steps; }};

    *titled("Total") = {{"Time", "time_per_step_us", Format::Time, "The sum of its launches in each step"},
                        [steps](const KernelRow& row) { return static_cast<double>(row.timeNs) / *steps; }};
    return columns;
}

/// The last gives way first. Time, the memory meter, the bound and the saving decide what to fix, so they stay.
std::vector<std::string> optionalColumns(bool hasStepSaving) {
    std::vector<std::string> titles = {kComputeMeter, "GB/s",     "Launches",     "Count",   "Tuning saves",
                                       "Recoverable", "Best",     "Alone",        "Mean",    "% time",
                                       "GB/s covers", "Source",   "Tensor cores", "On path", "TFLOP/s",
                                       "Bytes",       "Category", "Of needed",    "Slack",   "TFLOP/s covers"};
    if (!hasStepSaving) std::erase(titles, "Recoverable");
    for (const Metric& metric : allMetrics()) {
        if (std::ranges::count(titles, metric.title) == 0) titles.emplace_back(metric.title);
        titles.push_back(titlePerLaunch(metric));
    }
    return titles;
}

CellStyle styleOf(const KernelGroups& shown, RowRef row, const Heading& heading, BandwidthScale scale) {
    const KernelRow& kernel = rowOf(shown, row);
    if (heading.key == "short_name") return {.swatchRgb = kernel.category.rgb, .strong = row.isGroup, .isCode = true};
    if (heading.title == "Total" || heading.title == "Time")
        return {.barFraction = percentOf(kernel.timeNs, rowOf(shown, {!shown.groups.empty(), 0}).timeNs) / 100,
                .barRgb = kernel.category.rgb};
    if (!isAboutWork(heading)) return {};

    const bool grades = scale == BandwidthScale::PercentOfPeak && !kernel.isAbovePeak();
    CellStyle style;
    if (heading.title == kMemoryMeter)
        style = meterOf(kernel.percentOfBandwidth, grades && kernel.bound == Bound::Memory, kernel.isWasteful);
    if (heading.title == kComputeMeter)
        style = meterOf(kernel.percentOfCompute, grades && kernel.bound == Bound::Compute, kernel.isWasteful);
    if (heading.key == "gbps" && kernel.gbps && scale == BandwidthScale::InductorRule)
        style.grade =
            gradeOf(scale, static_cast<double>(kernel.withBytes.timeNs) / static_cast<double>(kernel.withBytes.count),
                    kernel.gbps, {});
    style.muted =
        heading.format == Format::Text || kernel.source == WorkSource::LowerBound || kernel.coveragePercent() < 100;
    const bool isOfBytes = kernel.gbps && (heading.key == "gbps" || heading.title == "Bytes");
    style.isEstimate = isOfBytes && kernel.source == WorkSource::Estimate;
    style.isLowerBound = isOfBytes && kernel.source == WorkSource::LowerBound;
    return style;
}

} // namespace

/// The rows point into the analysis's attachments, so they keep it.
struct KernelTable::Shown : KernelGroups {
    std::shared_ptr<const TraceAnalysis> analysis;
    std::optional<double> steps;
};

KernelTable::KernelTable(TraceDocument& document, const QString& name) : DataTable(name), m_document(document) {
    columns().setHidden({"% of peak"});
    connect(&document, &TraceDocument::analysisChanged, this, &KernelTable::refresh);
    connect(&document, &TraceDocument::scaleChanged, this, &KernelTable::refresh);
    connect(&document, &TraceDocument::focusChanged, this, &KernelTable::followFocus);
    connect(this, &DataTable::rowSelected, this, [this](RowRef row) {
        if (!row.isGroup) m_document.setFocus({.name = kernelAt(row).nameId, .isKernel = true});
    });
    extendMenu = [this](QMenu& menu) {
        const auto row = selectedRow();
        if (!row || row->isGroup) return;
        if (const AttachedKernel* attached = kernelAt(*row).attached;
            attached != nullptr && attached->spec != nullptr) {
            for (const bool tunes : {false, true})
                menu.addAction(tunes ? "Tune" : "Benchmark", this,
                               [this, kernel = *attached, tunes] { m_document.requestBenchmark(kernel, tunes); });
        }
        menu.addAction("Copy full name", this,
                       [text = qs(kernelAt(*row).name)] { QApplication::clipboard()->setText(text); });
    };
}

void KernelTable::setGrouping(GroupBy by) {
    m_grouping = by;
    columns().setHidden({"% of peak", by == GroupBy::Category ? "Category" : ""});
    setGroupsStartOpen(by == GroupBy::Category || by == GroupBy::Stream);
    refresh();
}

void KernelTable::showTopOfEachStep(std::size_t rows) {
    m_topRows = rows;
    std::set<std::string> hidden{"% of peak", "Category", "Mean",    "% time",    "Bytes",       "Source",
                                 "On path",   "Slack",    "TFLOP/s", "Of needed", "GB/s covers", "TFLOP/s covers"};
    for (const Metric& metric : allMetrics()) hidden.insert({metric.title, titlePerLaunch(metric)});
    columns().setHidden(std::move(hidden));
    refresh();
}

const KernelRow& KernelTable::kernelAt(RowRef row) const {
    return rowOf(*std::static_pointer_cast<const KernelGroups>(tableModel().content().owner), row);
}

void KernelTable::showEvent(QShowEvent* event) {
    DataTable::showEvent(event);
    if (m_isStale) refresh();
}

void KernelTable::refresh() {
    m_isStale = !isVisible();
    if (m_isStale) return;
    const auto group = [analysis = m_document.analysis(), by = m_grouping,
                        isPerStep = m_topRows.has_value()](const Progress& progress) {
        const Interpretation& meaning = analysis->meaning;
        Shown shown{{}, analysis};
        if (isPerStep && hasKernelsPerStep(*analysis)) {
            Filter filter = analysis->filter;
            filter.phase = analysis->steps.phase;
            shown.kernels = rankKernels(meaning, filter, progress);
            shown.steps = analysis->steps.stepCount;
        } else if (by == GroupBy::Name) {
            shown.kernels = analysis->kernels;
        } else {
            static_cast<KernelGroups&>(shown) = groupKernels(meaning, analysis->filter, by, progress);
        }
        return std::make_shared<const Shown>(std::move(shown));
    };
    m_groupingJob.start(group, std::bind_front(&KernelTable::display, this));
}

void KernelTable::display(const std::shared_ptr<const Shown>& result) {
    const std::shared_ptr<const KernelGroups> shown = result;
    const auto columns = columnsFor(result->analysis->meaning, shown->kernels, result->steps);
    this->columns().setOptional(optionalColumns(someSaveTime(shown->kernels)));
    TableContent content{
        .rows = Table(sharedMember(shown, &KernelGroups::kernels), columns).firstRows(m_topRows.value_or(SIZE_MAX)),
        .owner = shown};
    if (!shown->groups.empty()) {
        content.groups = Table(sharedMember(shown, &KernelGroups::groups), columns);
        content.groupOf = shown->groupOf;
    }
    content.identity = [shown](RowRef row) { return identityOf(*shown, row); };
    content.style = [shown, scale = m_document.scale()](RowRef row, const Heading& heading) {
        return styleOf(*shown, row, heading, scale);
    };
    content.toolTip = [shown, analysis = result->analysis](RowRef row, const Heading& heading) {
        const KernelRow& kernel = rowOf(*shown, row);
        return heading.key == "short_name" ? kernel.name
               : isAboutWork(heading)      ? explainWork(analysis->meaning, kernel)
                                           : "";
    };
    setContent(std::move(content));
    followFocus();
}

void KernelTable::followFocus() {
    const Focus& focus = m_document.focus();
    const auto shown = std::static_pointer_cast<const KernelGroups>(tableModel().content().owner);
    const auto selected = selectedRow();
    // A name can be in several groups, and the row that the user chose stays.
    if (m_isStale || !shown || (selected && !selected->isGroup && kernelAt(*selected).nameId == focus.name)) return;
    const auto found = std::ranges::find_if(
        shown->kernels, [&](const KernelRow& row) { return focus.isKernel && row.nameId == focus.name; });
    selectRow(false,
              found != shown->kernels.end()
                  ? std::optional(identityOf(*shown, {false, static_cast<std::size_t>(found - shown->kernels.begin())}))
                  : std::nullopt);
}

QString adviceOnColumns(const TraceAnalysis& analysis) {
    if (analysis.meaning.basis().lacksPeaks() && hasRates(analysis.kernels))
        return "This device's peaks are unknown. Enter them at the foot of the Kernels page to judge its kernels.";
    if (!analysis.diagnosis.advice.empty()) return qs(withQuotes(analysis.diagnosis.advice));
    if (!hasRates(analysis.kernels))
        return "For each kernel's bandwidth and bound, use Record where the GPU's counters may be read, or give "
               "PyTorch's profiler record_shapes=True.";
    return {};
}

bool hasKernelsPerStep(const TraceAnalysis& analysis) {
    const auto judged = std::ranges::find(analysis.steps.phases, analysis.steps.phase, &PhaseSummary::phase);
    return analysis.meaning.hasSteps() && !analysis.filter.range && judged != analysis.steps.phases.end() &&
           judged->gpuTimeNs > 0;
}

bool hasRates(const std::vector<KernelRow>& rows) {
    constexpr double kLeastPercentOfCopies = 20;
    double copiesPercent = 0;
    for (const KernelRow& row : rows) {
        if (row.bytes && row.source != WorkSource::Copy) return true;
        copiesPercent += row.bytes ? row.percent : 0;
    }
    return copiesPercent >= kLeastPercentOfCopies;
}

} // namespace ks
