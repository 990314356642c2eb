#include "widgets/pages/trace/kernels/kernels_page.h"

#include "model/analysis/inside/kernel_inside.h"
#include "model/analysis/steps/step_portrait.h"
#include "model/qt/strings.h"
#include "model/report/summary_report.h"
#include "widgets/common/colour_legend.h"
#include "widgets/common/controls.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/messages.h"
#include "widgets/common/settings_file.h"
#include "widgets/pages/trace/kernels/inside_panel.h"
#include "widgets/pages/trace/kernels/kernel_panel.h"
#include "widgets/pages/trace/kernels/roofline.h"
#include "widgets/tables/kernel_table.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QPushButton>

#include <QTabWidget>
#include <algorithm>
#include <ranges>

namespace ks {

namespace {

QString adviceOnGraphs(const Interpretation& meaning) {
    const auto lacksSite = [](const GraphReplays::Node& node) { return node.site.trace == nullptr; };
    const Trace& trace = meaning.trace();
    // A recording has the stacks of its nodes, and no operators to find.
    if (!trace.events.hasAny(Role::Operator) ||
        std::ranges::none_of(meaning.graphs().nodes | std::views::drop(1), lacksSite))
        return {};
    return "Kernels in a CUDA graph have no operators or shapes here. Attach a trace that holds the graph's capture. ";
}

QString adviceOnSavings(const TraceAnalysis& analysis) {
    constexpr double kSmallShare = 0.1;
    if (analysis.diagnosis.limit != Limit::Host) return {};
    double recoverableNs = 0, savedNs = 0;
    for (const KernelRow& row : analysis.kernels) {
        if (!row.stepSavingNs) continue;
        recoverableNs += row.recoverableNs.value_or(0);
        savedNs += *row.stepSavingNs;
    }
    if (savedNs >= kSmallShare * recoverableNs) return {};
    return "In this trace the host is the limit, so faster kernels would hardly shorten the step. See the Overview. ";
}

} // namespace

KernelsPage::KernelsPage(TraceDocument& document)
    : TracePage(document), m_views(named(new QTabWidget, "Views of the kernels")) {
    auto* table = new KernelTable(document, "Kernels");
    auto* roofline = new Roofline(document);
    auto* notice = named(makeLabel({}, TextRole::Label, true), "Kernel notice");
    auto* source = named(new ElidedLabel(TextRole::Label), "Peaks and attachments");
    auto* scope = named(new ElidedLabel(TextRole::Label), "Kernel scope");
    auto* details = new KernelPanel(document);
    QWidget* list = widgetOf(columnOf({makeToolbar(*table, *roofline, scope),
                                       {splitOf("Roofline", Qt::Vertical, {{table, 1}, {roofline, 1}}), 1},
                                       notice,
                                       makeFooter(source)}));
    m_views->addTab(splitOf("Details", Qt::Horizontal, {{list, 33}, {details, 10}}), "Times and rates");
    if (document.trace().vendor == Vendor::Nvidia || document.trace().vendor == Vendor::Unknown)
        m_views->addTab(new InsidePanel(document), "Inside a kernel");
    m_views->setTabBarAutoHide(true);
    QPushButton* measure = makeLink("Measure one launch with Nsight Compute…", [&document] {
        if (const auto name = document.focus().name) emit document.oneLaunchRequested(*name);
    });
    m_views->setCornerWidget(measure);
    measure->hide();
    connect(m_views, &QTabWidget::currentChanged, measure, [measure, &document](int index) {
        measure->setVisible(index == 1 && !document.trace().origin.timesKernelsAlone);
    });
    if (document.trace().origin.timesKernelsAlone && !kernelInsidesOf(document.meaning())->empty()) showInside();
    setContent(rowOf({m_views}));
    connect(details, &KernelPanel::eventRequested, this, &TracePage::eventRequested);
    connect(table, &DataTable::rowActivated, this, [this, table](RowRef row) {
        if (!row.isGroup) emit eventRequested(table->kernelAt(row).longestEvent);
    });
    const auto refresh = [this, &document, source, notice, scope] {
        const TraceAnalysis& analysis = *document.analysis();
        std::vector<std::string> parts =
            analysis.meaning.attached() != nullptr ? analysis.meaning.attached()->report : std::vector<std::string>();
        parts.push_back("Peak: " + analysis.meaning.basis().source);
        source->setLine(qs(joined(parts, " · ")));
        scope->setLine(qs("Totals " + describeScope(analysis)));
        const double outside = analysis.shareOutsideSteps;
        notice->setText(
            (outside > kNoticeableShareOutside
                 ? QString("%1% of this GPU time is outside the steps; choose a phase in the top bar to leave it out. ")
                       .arg(100 * outside, 0, 'f', 0)
                 : QString()) +
            adviceOnSavings(analysis) + adviceOnGraphs(analysis.meaning) + adviceOnColumns(analysis));
        notice->setHidden(notice->text().isEmpty());
        showContentIfGpuWork();
        if (isVisible()) keepAKernelSelected();
    };
    connect(&document, &TraceDocument::analysisChanged, this, refresh);
    refresh();
}

QLayout* KernelsPage::makeToolbar(KernelTable& table, QWidget& roofline, QWidget* scope) {
    QComboBox* grouping = makeComboBox("Group by", {"By name", "By category", "By operator", "By shapes", "By stream"});
    if (!document().meaning().graphs().nodeOf.empty()) grouping->addItem("By graph node");
    connect(grouping, &QComboBox::currentIndexChanged, &table,
            [&table](int index) { table.setGrouping(static_cast<GroupBy>(index)); });
    const QVariant last = remembered::value("kernels/grouping");
    grouping->setCurrentIndex(std::clamp(last.toInt(), 0, grouping->count() - 1));
    connect(grouping, &QComboBox::activated, this, [](int index) { remembered::put("kernels/grouping", index); });
    auto* showsRoofline = named(new QCheckBox("Roofline"), "Show the roofline");
    showsRoofline->setChecked(remembered::value("kernels/roofline").toBool() &&
                              std::ranges::any_of(document().analysis()->kernels, Roofline::canPlot));
    if (!showsRoofline->isChecked()) roofline.hide();
    connect(showsRoofline, &QCheckBox::toggled, &roofline, &QWidget::setVisible);
    const auto offerRoofline = [this, showsRoofline] {
        const bool hasPoints = std::ranges::any_of(document().analysis()->kernels, Roofline::canPlot);
        showsRoofline->setEnabled(hasPoints || showsRoofline->isChecked());
        showsRoofline->setToolTip(hasPoints ? "Each kernel's FLOP rate against its FLOPs for each byte"
                                            : "A roofline needs FLOPs, which come from shapes: use record_shapes=True, "
                                              "or record with operators");
    };
    connect(&document(), &TraceDocument::analysisChanged, showsRoofline, offerRoofline);
    offerRoofline();
    connect(showsRoofline, &QCheckBox::clicked, this, [](bool on) { remembered::put("kernels/roofline", on); });

    QComboBox* scale = makeComboBox("Bandwidth colouring", {"Percent of peak", "Inductor's rule"});
    auto* legend = new ColourLegend;
    connect(scale, &QComboBox::currentIndexChanged, this,
            [this](int index) { document().setScale(static_cast<BandwidthScale>(index)); });
    const auto followScale = [this, scale, legend] {
        scale->setCurrentIndex(static_cast<int>(document().scale()));
        legend->showGrades(document().scale());
    };
    connect(&document(), &TraceDocument::scaleChanged, this, followScale);
    followScale();
    QWidget* grades = widgetOf(rowOf({legend, scale}));
    connect(table.model(), &QAbstractItemModel::modelReset, grades,
            [this, grades] { grades->setVisible(hasRates(document().analysis()->kernels)); });
    return rowOf({grouping, showsRoofline, {scope, 1}, grades});
}

QLayout* KernelsPage::makeFooter(QWidget* source) {
    const auto peak = [this](const QString& name, const QString& unit, std::optional<double> UserPeaks::* member) {
        QLineEdit* field = makeNumberField(
            name, unit,
            [this, member](std::optional<double> value) {
                UserPeaks peaks = document().assumptions().peaks;
                peaks.*member = value;
                document().setUserPeaks(peaks);
            },
            (document().assumptions().peaks.*member).value_or(0));
        field->setToolTip(name + " for this trace's devices; leave it empty for the data sheet's");
        return field;
    };
    QPushButton* attach = makeButton("Attach…", [this] {
        askForFiles(this, "Attach to this trace",
                    fileFilter("Workloads, runs and Nsight Compute exports",
                               {FileKind::Workload, FileKind::Run, FileKind::Trace}),
                    [this](const QStringList& paths) { document().attachFiles(paths); });
    });
    attach->setToolTip("An exported workload.json, a run, the trace of a graph's capture, the output of Inductor's -k, "
                       "or a report or CSV of Nsight Compute");
    return rowOf({attach,
                  {source, 1},
                  makeLabel("Set peak", TextRole::Label),
                  peak("Peak bandwidth", "GB/s", &UserPeaks::gbps),
                  peak("Peak 16-bit FLOP rate", "TFLOP/s", &UserPeaks::tflops)});
}

void KernelsPage::showInside() { m_views->setCurrentIndex(1); }

void KernelsPage::showEvent(QShowEvent* event) {
    TracePage::showEvent(event);
    keepAKernelSelected();
}

void KernelsPage::keepAKernelSelected() {
    const std::vector<KernelRow>& kernels = document().analysis()->kernels;
    const std::optional<StringId> focused = document().focus().name;
    const bool isUsersChoice =
        focused != m_chosenForUser && std::ranges::count(kernels, focused, &KernelRow::nameId) > 0;
    if (kernels.empty() || isUsersChoice || focused == kernels.front().nameId) return;
    m_chosenForUser = kernels.front().nameId;
    document().replaceFocus({.name = m_chosenForUser, .isKernel = true});
}

} // namespace ks
