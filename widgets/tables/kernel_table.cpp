#include "widgets/tables/kernel_table.h"

#include "model/analysis/trace_tables.h"
#include "model/qt/strings.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>

namespace ks {
namespace {

const KernelRow& rowOf(const TraceAnalysis& analysis, RowRef row) {
    return (row.isGroup ? analysis.categories : analysis.kernels)[row.index];
}

CellStyle styleOf(const KernelRow& kernel, bool isGroup, const Heading& heading, BandwidthScale scale) {
    CellStyle style{.strong = isGroup};
    if (heading.key == "short_name") style.swatchRgb = kernel.category.rgb;
    if (heading.key == "percent") style.barFraction = kernel.percent / 100;
    if (heading.key != "gbps" && heading.key != "percent_of_peak" && heading.title != "GB") return style;
    style.muted = !kernel.gbps;
    if (!isGroup && heading.key == (scale == BandwidthScale::PercentOfPeak ? "percent_of_peak" : "gbps")) {
        style.fillRgb = bandwidthRgb(scale,
                                     static_cast<double>(kernel.withBytes.timeNs) /
                                         static_cast<double>(std::max<std::size_t>(1, kernel.withBytes.count)),
                                     kernel.gbps, kernel.percentOfPeak);
    }
    return style;
}

} // namespace

KernelTable::KernelTable(TraceDocument& document, const QString& name) : DataTable(name), m_document(document) {
    setOptionalColumns({"Mean", "Category"});
    connect(&document, &TraceDocument::analysisChanged, this, &KernelTable::refresh);
    connect(&document, &TraceDocument::scaleChanged, this, &KernelTable::refresh);
    connect(&document, &TraceDocument::focusChanged, this, &KernelTable::followFocus);
    connect(this, &DataTable::rowSelected, this, [this](RowRef row) {
        if (!row.isGroup) m_document.setFocus({.name = kernelAt(row).nameId, .isKernel = true});
    });
    extendMenu = [this](QMenu& menu) {
        const auto row = selectedRow();
        if (!row || row->isGroup) return;
        menu.addAction("Copy full name", this,
                       [text = qs(kernelAt(*row).name)] { QApplication::clipboard()->setText(text); });
    };
}

void KernelTable::setGrouped(bool grouped) {
    m_isGrouped = grouped;
    setHiddenColumns(grouped ? std::set<std::string>{"Category"} : std::set<std::string>());
    refresh();
}

void KernelTable::setRowLimit(std::size_t limit) {
    m_rowLimit = limit;
    refresh();
}

const KernelRow& KernelTable::kernelAt(RowRef row) const {
    return rowOf(*std::static_pointer_cast<const TraceAnalysis>(tableModel().content().owner), row);
}

void KernelTable::showEvent(QShowEvent* event) {
    DataTable::showEvent(event);
    if (m_isStale) refresh();
}

void KernelTable::refresh() {
    m_isStale = !isVisible();
    if (m_isStale) return;
    const auto analysis = m_document.analysis();
    TableContent content{
        .rows = Table(sharedMember(analysis, &TraceAnalysis::kernels), kernelColumns()).firstRows(m_rowLimit),
        .owner = analysis};
    if (m_isGrouped) {
        content.groups = Table(sharedMember(analysis, &TraceAnalysis::categories), kernelColumns());
        for (const KernelRow& kernel : analysis->kernels) {
            content.groupOf.push_back(
                std::ranges::find(analysis->categories, kernel.categoryId, &KernelRow::categoryId) -
                analysis->categories.begin());
        }
    }
    content.identity = [analysis](RowRef row) {
        return row.isGroup ? rowOf(*analysis, row).categoryId : rowOf(*analysis, row).nameId;
    };
    content.style = [analysis, scale = m_document.scale()](RowRef row, const Heading& heading) {
        return styleOf(rowOf(*analysis, row), row.isGroup, heading, scale);
    };
    content.toolTip = [analysis](RowRef row, const Heading& heading) {
        const KernelRow& kernel = rowOf(*analysis, row);
        if (heading.key == "short_name") return kernel.name;
        const bool aboutBytes = heading.key == "gbps" || heading.key == "percent_of_peak" || heading.title == "GB";
        return aboutBytes && !row.isGroup ? explainBandwidth(kernel, analysis->peaks) : "";
    };
    setContent(std::move(content));
    followFocus();
}

void KernelTable::followFocus() {
    const Focus& focus = m_document.focus();
    if (!m_isStale) selectRow(false, focus.isKernel ? focus.name : std::nullopt);
}

} // namespace ks
