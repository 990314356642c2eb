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

/// The rows point into the analysis's attachments, so they keep it.
struct Shown : KernelGroups {
    std::shared_ptr<const TraceAnalysis> analysis;
};

const KernelRow& rowOf(const KernelGroups& shown, RowRef row) {
    return (row.isGroup ? shown.groups : shown.kernels)[row.index];
}

std::uint64_t identityOf(const KernelGroups& shown, RowRef row) {
    const std::uint64_t group = row.isGroup || shown.groups.empty() ? 0 : shown.groups[shown.groupOf[row.index]].nameId;
    return group << 32 | rowOf(shown, row).nameId;
}

bool isAboutWork(const Heading& heading) {
    static const std::set<std::string> titles = {"Bytes", "GB/s",   "% of peak",  "TFLOP/s",
                                                 "Bound", "Source", "Recoverable"};
    return titles.contains(heading.title);
}

CellStyle styleOf(const KernelRow& kernel, bool isGroup, const Heading& heading, BandwidthScale scale) {
    CellStyle style{.strong = isGroup && heading.key == "short_name",
                    .muted = isAboutWork(heading) && (!kernel.gbps || kernel.source == WorkSource::LowerBound ||
                                                      kernel.coveragePercent() < 100)};
    if (heading.key == "short_name") style.swatchRgb = kernel.category.rgb;
    if (heading.key == "percent") style.barFraction = kernel.percent / 100;
    if (!isGroup && heading.key == (scale == BandwidthScale::PercentOfPeak ? "percent_of_peak" : "gbps")) {
        const double meanNs = static_cast<double>(kernel.withBytes.timeNs) /
                              static_cast<double>(std::max<std::size_t>(1, kernel.withBytes.count));
        style.fillRgb =
            bandwidthRgb(scale, meanNs, kernel.gbps, kernel.isAbovePeak() ? std::nullopt : kernel.percentOfPeak);
    }
    return style;
}

} // namespace

KernelTable::KernelTable(TraceDocument& document, const QString& name) : DataTable(name), m_document(document) {
    columns().setOptional({"% time",      "GB/s",         "GB/s covers",    "Count",        "Source",     "Bound",
                           "Step saving", "Tensor cores", "On path",        "TFLOP/s",      "Bytes",      "Mean",
                           "Category",    "Of needed",    "Shared samples", "SMs active",   "Slack",      "Occupancy",
                           "Read",        "Written",      "TFLOP/s covers", "Instructions", "Clock, MHz", "DRAM"});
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
    columns().setHidden(by == GroupBy::Category ? std::set<std::string>{"Category"} : std::set<std::string>());
    setGroupsStartOpen(by == GroupBy::Category || by == GroupBy::Stream);
    refresh();
}

void KernelTable::setRowLimit(std::size_t limit) {
    m_rowLimit = limit;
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
    const auto group = [analysis = m_document.analysis(), by = m_grouping](const Progress& progress) {
        return std::make_shared<const Shown>(
            Shown{by == GroupBy::Name ? KernelGroups{{}, analysis->kernels}
                                      : groupKernels(analysis->meaning, analysis->filter, by, progress),
                  analysis});
    };
    m_groupingJob.start(group, [this](const std::shared_ptr<const Shown>& shown) { display(shown, shown->analysis); });
}

void KernelTable::display(const std::shared_ptr<const KernelGroups>& shown,
                          const std::shared_ptr<const TraceAnalysis>& analysis) {
    const auto columns = kernelColumns(analysis->meaning, shown->kernels);
    TableContent content{.rows = Table(sharedMember(shown, &KernelGroups::kernels), columns).firstRows(m_rowLimit),
                         .owner = shown};
    if (!shown->groups.empty()) {
        content.groups = Table(sharedMember(shown, &KernelGroups::groups), columns);
        content.groupOf = shown->groupOf;
    }
    content.identity = [shown](RowRef row) { return identityOf(*shown, row); };
    content.style = [shown, scale = m_document.scale()](RowRef row, const Heading& heading) {
        return styleOf(rowOf(*shown, row), row.isGroup, heading, scale);
    };
    content.toolTip = [shown, analysis](RowRef row, const Heading& heading) {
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

} // namespace ks
