#include "widgets/pages/kernels_page.h"

#include "model/qt/strings.h"
#include "widgets/common/bandwidth_legend.h"
#include "widgets/common/controls.h"
#include "widgets/tables/kernel_table.h"

#include <QCheckBox>
#include <QDoubleValidator>
#include <QLineEdit>

namespace ks {

KernelsPage::KernelsPage(TraceDocument& document) : TracePage(document) {
    auto* table = new KernelTable(document, "Kernels");
    auto* grouped = named(new QCheckBox("Group by category"), "Group by category");
    QComboBox* scale = makeComboBox("Bandwidth colouring", {"Percent of peak", "Inductor's rule"});
    auto* legend = new BandwidthLegend;
    auto* source = new ElidedLabel;
    auto* peak = named(new QLineEdit, "Peak bandwidth");
    auto* positive = new QDoubleValidator(0, 1e9, 3, peak);
    positive->setLocale(QLocale::c());
    peak->setValidator(positive);
    peak->setPlaceholderText("GB/s");
    peak->setToolTip("Your own peak for this trace's devices, in GB/s; leave it empty for devices.json's");
    peak->setMaximumWidth(10 * fontMetrics().averageCharWidth());
    setContent(columnOf(
        {rowOf({grouped, Stretch(), scale, legend}), {table, 1}, rowOf({{source, 1}, makeLabel("Set peak"), peak})}));

    connect(grouped, &QCheckBox::toggled, table, &KernelTable::setGrouped);
    grouped->setChecked(true);
    connect(scale, &QComboBox::currentIndexChanged, &document,
            [&document](int index) { document.setScale(static_cast<BandwidthScale>(index)); });
    const auto followScale = [&document, scale, legend] {
        scale->setCurrentIndex(static_cast<int>(document.scale()));
        legend->setScale(document.scale());
    };
    connect(&document, &TraceDocument::scaleChanged, this, followScale);
    connect(peak, &QLineEdit::textChanged, &document, [&document](const QString& text) {
        document.setUserPeakGbps(text.toDouble() > 0 ? std::optional(text.toDouble()) : std::nullopt);
    });
    connect(table, &DataTable::rowActivated, this, [this, table](RowRef row) {
        if (!row.isGroup) emit eventRequested(table->kernelAt(row).longestEvent);
    });
    const auto refresh = [this, &document, source] {
        source->setLine("Peak bandwidth: " + qs(document.analysis()->peaks.source));
        showContentIfGpuWork();
        if (isVisible()) keepAKernelSelected();
    };
    connect(&document, &TraceDocument::analysisChanged, this, refresh);
    followScale();
    refresh();
}

void KernelsPage::showEvent(QShowEvent* event) {
    TracePage::showEvent(event);
    keepAKernelSelected();
}

void KernelsPage::keepAKernelSelected() {
    const std::vector<KernelRow>& kernels = document().analysis()->kernels;
    const std::optional<StringId> focused = document().focus().name;
    if (kernels.empty() || std::ranges::any_of(kernels, [&](const KernelRow& row) { return row.nameId == focused; }))
        return;
    document().replaceFocus({.name = kernels.front().nameId, .isKernel = true});
}

} // namespace ks
