#include "widgets/pages/trace/kernels/kernel_panel.h"

#include "model/qt/strings.h"
#include "model/report/tables/kernel_tables.h"
#include "widgets/common/controls.h"
#include "widgets/common/fact_sheet.h"
#include "widgets/pages/trace/kernels/duration_chart.h"
#include "widgets/pages/trace/kernels/source_panel.h"
#include "widgets/pages/trace/kernels/speedup_slider.h"
#include "widgets/tables/launch_table.h"

#include <QTabWidget>
#include <ranges>

namespace ks {

KernelPanel::KernelPanel(TraceDocument& document)
    : m_document(document), m_title(named(new ElidedLabel(TextRole::Code), "Details title")),
      m_durations(new DurationChart), m_facts(named(new FactSheet(50), "Details")),
      m_launches(new LaunchTable("Single launches", "Grid")),
      m_actions(widgetOf(rowOf({makeButton("Benchmark", [this] { m_document.requestBenchmark(m_attached, false); }),
                                makeButton("Tune", [this] { m_document.requestBenchmark(m_attached, true); })}))) {
    auto* tabs = named(new QTabWidget, "Kernel views");
    tabs->addTab(widgetOf(columnOf({m_durations, new SpeedupSlider(document), {m_facts, 1}})), "Details");
    tabs->addTab(m_launches, "Launches");
    m_launches->onActivated = [this](EventId event) { emit eventRequested(event); };
    connect(tabs, &QTabWidget::currentChanged, this, &KernelPanel::refresh);
    tabs->addTab(new SourcePanel(document, Qt::Vertical), "Source");
    setLayout(columnOf({m_title, m_actions, {tabs, 1}}));
    m_title->setFixedHeight(kControlHeight);
    m_actions->hide();
    for (const auto signal : {&TraceDocument::focusChanged, &TraceDocument::analysisChanged})
        connect(&document, signal, this, &KernelPanel::refresh);
}

void KernelPanel::showEvent(QShowEvent* /*event*/) { refresh(); }

void KernelPanel::refresh() {
    const std::vector<KernelRow>& kernels = m_document.analysis()->kernels;
    const auto row = std::ranges::find(kernels, m_document.focus().name, &KernelRow::nameId);
    if (!isVisible() || row == kernels.end()) return;
    if (m_launches->isVisible())
        m_launches->load(m_document.meaning(),
                         [analysis = m_document.analysis(), name = row->nameId](const Progress& progress) {
                             return launchesOfKernel(analysis->meaning, analysis->filter, name, progress);
                         });
    m_describing.start(
        [analysis = m_document.analysis(), name = row->nameId](const Progress& progress) {
            return describeKernel(analysis->meaning, analysis->filter, name, progress);
        },
        [this, kernel = std::shared_ptr<const KernelRow>(m_document.analysis(), &*row)](const KernelDetails& details) {
            display(*kernel, details);
        });
}

void KernelPanel::addTimes(const KernelRow& kernel) {
    const auto addTime = [&](const char* name, std::optional<double> ns) {
        if (ns) m_facts->addFact(name, formatTime(*ns));
    };
    m_facts->addFact("Category", kernel.category.label);
    addTime("Shortest", kernel.shortestNs);
    m_facts->addLink("Longest", formatTime(static_cast<double>(kernel.longestNs)),
                     [this, event = kernel.longestEvent] { emit eventRequested(event); });
    if (kernel.bestNs) {
        addTime("In the model", kernel.meanNs());
        m_facts->addFact("Alone", Cell(kernel.aloneNs).shown(Format::Time));
        m_facts->addFact("At its best", fmt::format("{} {}", formatTime(*kernel.bestNs),
                                                    m_attached.bestConfig == "default" ? "" : m_attached.bestConfig));
        m_facts->addFact("Saves per step", Cell(kernel.tuningSavingNs).shown(Format::Time));
    }
    if (kernel.recoverableNs || kernel.pathNs) m_facts->addHeading("In each step");
    addTime("Recoverable", kernel.recoverableNs);
    addTime("Step saving", kernel.stepSavingNs);
    addTime("On the critical path", kernel.pathNs);
    addTime("Slack", kernel.slackNs);
}

void KernelPanel::addLaunches(const KernelDetails& details) {
    constexpr std::size_t kMostVariants = 4;
    for (const KernelDetails::Shape& shape : details.geometries | std::views::take(kMostVariants)) {
        const Geometry& geometry = shape.geometry;
        m_facts->addHeading(counted(shape.count, "launch") + " with");
        m_facts->addFact("Grid", formatExtents(geometry.grid));
        m_facts->addFact("Block", formatExtents(geometry.block));
        if (geometry.registers >= 0) m_facts->addFact("Registers", std::to_string(geometry.registers));
        if (geometry.sharedBytes >= 0) m_facts->addFact("Shared memory", formatBytes(geometry.sharedBytes));
    }
    if (!details.launchers.empty()) m_facts->addHeading("Launched by");
    for (const KernelDetails::Launcher& launcher : details.launchers | std::views::take(kMostVariants))
        m_facts->addText(fmt::format("{} ({})", elided(launcher.name, 70), counted(launcher.count, "time")));
}

void KernelPanel::display(const KernelRow& kernel, const KernelDetails& details) {
    m_attached = kernel.attached != nullptr ? *kernel.attached : AttachedKernel();
    m_actions->setVisible(m_attached.spec != nullptr);
    m_title->setLine(qs(kernel.shortName));
    m_durations->display(details.durations, colourOf(kernel.category.rgb), "Launches");

    m_facts->begin();
    addTimes(kernel);
    m_facts->addHeading("Work");
    m_facts->addText(explainWork(m_document.meaning(), kernel));
    for (const Reading& reading : kernel.metrics) {
        const Metric& metric = allMetrics()[reading.metric];
        if (metric.summing == Metric::Summing::Total)
            m_facts->addFact(titlePerLaunch(metric), Cell(kernel.perLaunch(reading.metric)).shown(metric.unit));
        else
            m_facts->addFact(metric.title, Cell(reading.value).shown(metric.unit));
    }
    addLaunches(details);
    m_facts->addFullName(kernel.name);
    m_facts->finish();
}

} // namespace ks
