#include "widgets/pages/trace/details_panel.h"

#include "model/analysis/event_details.h"
#include "model/analysis/findings/findings.h"
#include "model/core/table.h"
#include "model/qt/strings.h"
#include "model/report/findings_report.h"
#include "widgets/charts/plots.h"
#include "widgets/common/controls.h"
#include "widgets/common/fact_sheet.h"
#include "widgets/common/theme.h"
#include "widgets/pages/trace/speedup_slider.h"

#include <QApplication>
#include <QClipboard>
#include <QPlainTextEdit>
#include <QPushButton>

namespace ks {
namespace {

/// Laying out more than this much text would stall the window; the rest can be copied.
constexpr std::size_t kMostShownCharacters = 12'000;
constexpr std::size_t kMostShownArguments = 150;
constexpr std::size_t kMostShownVariants = 4;

void copyText(std::string_view text) { QApplication::clipboard()->setText(qs(text)); }

} // namespace

DetailsPanel::DetailsPanel(TraceDocument& document)
    : m_document(document), m_title(named(new ElidedLabel(TextRole::Heading), "Details title")),
      m_histogram(new PlotView("Duration histogram")), m_facts(named(new FactSheet, "Details")) {
    m_histogram->setFixedHeight(10 * fontMetrics().height());
    m_actions = widgetOf(rowOf({makeButton("Benchmark", [this] { m_document.requestBenchmark(m_attached, false); }),
                                makeButton("Tune", [this] { m_document.requestBenchmark(m_attached, true); }),
                                makeButton("Source", [this] { showSource(); })}));
    m_actions->hide();
    setLayout(columnOf({m_title, m_actions, new SpeedupSlider(document), m_histogram, {m_facts, 1}}));
    setMinimumWidth(39 * fontMetrics().averageCharWidth());
    connect(&document, &TraceDocument::focusChanged, this, &DetailsPanel::refresh);
    connect(&document, &TraceDocument::analysisChanged, this, &DetailsPanel::refresh);
}

void DetailsPanel::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    refresh();
}

void DetailsPanel::refresh() {
    const Focus focus = m_document.focus();
    if (!isVisible() || !focus.name) return;
    const auto& trace = m_document.sharedTrace();
    if (focus.event != kNoEvent) {
        return m_describing.start([trace, focus](const Progress&) { return argumentsOf(*trace, focus.event); },
                                  [this, focus](const auto& arguments) { showSlice(focus.event, arguments); });
    }
    const std::vector<KernelRow>& kernels = m_document.analysis()->kernels;
    const auto row = std::ranges::find(kernels, *focus.name, &KernelRow::nameId);
    const KernelRow kernel = row != kernels.end() ? *row
                                                  : KernelRow{.name = std::string(trace->strings[*focus.name]),
                                                              .shortName = "Outside the filter"};
    m_describing.start(
        [meaning = m_document.meaning(), focus, filter = m_document.filter()](const Progress& progress) {
            return describeKernel(meaning, filter.toFilter(), *focus.name, progress);
        },
        // The row points into the analysis.
        [this, kernel, analysis = m_document.analysis()](const KernelDetails& details) {
            showKernel(kernel, details);
        });
}

void DetailsPanel::addEventLink(std::string_view name, EventId event) {
    if (event != kNoEvent)
        m_facts->addLink(name, elided(labelOf(m_document.trace(), event), 60),
                         [this, event] { emit eventRequested(event); });
}

void DetailsPanel::addOrigin(const GpuEvent& gpu) {
    const Trace& trace = m_document.trace();
    const Interpretation& meaning = m_document.meaning();
    const LaunchSite site = meaning.siteOf(gpu);
    if (site.trace == &trace)
        addEventLink("Operator", site.launcher);
    else if (site.launcher != kNoEvent)
        m_facts->addFact("Operator", elided(site.operatorName(), 60));
    addEventLink("Launch", gpu.launch);
    if (const std::string& shapes = meaning.workOf(gpu).shapes; !shapes.empty())
        m_facts->addFact("Shapes", elided(shapes, 200));
    if (const std::string line = sourceLineOf(*site.trace, site.call); !line.empty())
        m_facts->addFact("Called", withQuotes(line));
    if (const Geometry& geometry = trace.geometries[gpu.geometry]; geometry.grid[0] > 0)
        m_facts->addFact("Grid, block", formatExtents(geometry.grid) + ", " + formatExtents(geometry.block));

    const GraphReplays& graphs = meaning.graphs();
    const std::uint32_t node = graphs.nodeOf.empty() ? 0 : graphs.nodeOf[trace.indexOf(gpu)];
    if (node == 0) return;
    const std::string label = fmt::format("node {} of graph {}", graphs.nodes[node].position, graphs.nodes[node].graph);
    m_facts->addLink("Follow", label, [this, node, label] {
        EventSelection replays{label};
        for (const std::uint32_t other : m_document.meaning().graphs().nodeOf) replays.members.push_back(other == node);
        m_document.setFilter(&FilterChoice::selection, std::make_shared<const EventSelection>(std::move(replays)));
    });
}

void DetailsPanel::addCounters(const GpuEvent& gpu) {
    for (const Reading& reading : m_document.meaning().metricsOf(gpu)) {
        const Metric& metric = allMetrics()[reading.metric];
        if (reading.source == MetricSource::Sampling && reading.metric != kDramBytes)
            m_facts->addFact(metric.title, Cell(reading.value).shown(metric.unit));
    }
}

void DetailsPanel::addFullName(std::string_view name) {
    m_facts->addHeading("Full name");
    m_facts->addText(elided(name, 3000));
    m_facts->addLink("", "Copy", [text = std::string(name)] { copyText(text); });
}

void DetailsPanel::addBenchmark(const KernelRow& kernel) {
    if (!kernel.bestNs) return;
    m_facts->addFact("In the model", formatTime(kernel.meanNs()));
    m_facts->addFact("Alone", Cell(kernel.aloneNs).shown(Format::Time));
    m_facts->addFact("At its best", fmt::format("{} {}", formatTime(*kernel.bestNs),
                                                m_attached.bestConfig == "default" ? "" : m_attached.bestConfig));
    m_facts->addFact("Saves per step", Cell(kernel.tuningSavingNs).shown(Format::Time));
}

void DetailsPanel::showSource() {
    const std::string& listing = m_attached.spec->listing;
    auto* text = named(new QPlainTextEdit(listing.empty() ? "The workload has no source for it."
                                                          : qs(m_attached.workload->files.contents.at(listing)),
                                          this),
                       "Kernel source");
    text->setWindowFlag(Qt::Window);
    text->setAttribute(Qt::WA_DeleteOnClose);
    text->setWindowTitle(qs(m_attached.spec->name));
    text->setReadOnly(true);
    text->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    text->resize(900, 600);
    text->show();
}

void DetailsPanel::showKernel(const KernelRow& kernel, const KernelDetails& details) {
    m_attached = kernel.attached != nullptr ? *kernel.attached : AttachedKernel();
    m_actions->setVisible(m_attached.spec != nullptr);
    m_title->setLine(qs(kernel.shortName));
    m_histogram->setVisible(details.durationsNs.has_value());
    m_facts->begin();
    if (const auto& durations = details.durationsNs; durations && kernel.count > 0) {
        m_histogram->display(HistogramPlot{details.histogramNs.first, details.histogramNs.binWidth,
                                           details.histogramNs.counts, colourOf(kernel.category.rgb)});
        addBenchmark(kernel);
        m_facts->addFact("Category", kernel.category.label);
        if (kernel.recoverableNs) {
            m_facts->addFact("Recoverable", formatTime(*kernel.recoverableNs) + " of GPU time a step");
            m_facts->addFact("Step saving", Cell(kernel.stepSavingNs).shown(Format::Time));
        }
        if (kernel.pathNs) m_facts->addFact("On the critical path", formatTime(*kernel.pathNs));
        if (kernel.slackNs) m_facts->addFact("Slack", formatTime(*kernel.slackNs));
        m_facts->addFact("Median", formatTime(durations->median));
        m_facts->addFact("Shortest", formatTime(durations->min));
        m_facts->addLink("Longest", formatTime(durations->max),
                         [this, event = kernel.longestEvent] { emit eventRequested(event); });
        for (std::size_t i = 0; i < std::min(details.geometries.size(), kMostShownVariants); ++i) {
            const auto& [total, geometry] =
                std::tie(static_cast<const GpuTotal&>(details.geometries[i]), details.geometries[i].geometry);
            m_facts->addHeading(details.geometries.size() == 1
                                    ? "Launch"
                                    : fmt::format("Launch {} of {} ({})", i + 1, details.geometries.size(),
                                                  counted(total.count, "time")));
            m_facts->addFact("Grid", formatExtents(geometry.grid));
            m_facts->addFact("Block", formatExtents(geometry.block));
            m_facts->addFact("Registers", geometry.registers >= 0 ? std::to_string(geometry.registers) : "–");
            m_facts->addFact("Shared memory",
                             geometry.sharedBytes >= 0 ? formatCount(geometry.sharedBytes) + " B" : "–");
        }
        m_facts->addHeading("Work");
        m_facts->addText(explainWork(m_document.meaning(), kernel));
        for (const Reading& reading : kernel.metrics)
            m_facts->addFact(allMetrics()[reading.metric].title,
                             Cell(reading.value).shown(allMetrics()[reading.metric].unit));
        if (!details.launchers.empty()) m_facts->addHeading("Launched by");
        for (std::size_t i = 0; i < std::min(details.launchers.size(), kMostShownVariants); ++i) {
            m_facts->addText(fmt::format("{} ({})", elided(details.launchers[i].name, 70),
                                         counted(details.launchers[i].count, "time")));
        }
    }
    addFullName(kernel.name);
    m_facts->finish();
}

void DetailsPanel::showSlice(EventId event, const std::vector<std::pair<std::string, std::string>>& arguments) {
    const Trace& trace = m_document.trace();
    const Track& track = trace.tracks[trace.events.track[event]];
    m_title->setLine(qs(labelOf(trace, event)));
    m_histogram->hide();
    m_actions->hide();
    m_facts->begin();
    m_facts->addFact("Start",
                     trace.isPlaced(event)
                         ? fmt::format("{:.3f} µs", toMicroseconds(trace.events.startNs[event] - trace.extent.beginNs))
                         : "not recorded");
    m_facts->addFact("Duration", fmt::format("{:.3f} µs", toMicroseconds(trace.events.durationNs[event])));
    m_facts->addFact("Track", track.process + ", " + track.name);
    if (const std::string_view category = trace.strings[trace.events.category[event]]; !category.empty())
        m_facts->addFact("Kind", elided(category, 200));
    addEventLink("Inside", trace.parents[event]);
    if (const GpuEvent* gpu = trace.gpuEventOf(event)) {
        m_facts->addFact("Category", m_document.meaning().categoryOf(*gpu).label);
        addOrigin(*gpu);
        if (const LaunchRate rate = m_document.meaning().rateOf(*gpu); rate.gbps) {
            m_facts->addFact("Bytes",
                             fmt::format("{} ({})", formatBytes(*rate.bytes),
                                         rate.source <= WorkSource::Estimate ? m_document.meaning().workOf(*gpu).formula
                                         : rate.isBorrowed                   ? "as its like in a sampled step"
                                                                             : nameOf(rate.source)));
            m_facts->addFact("Bandwidth", fmt::format("{} GB/s; {} of its peak", formatNumber(*rate.gbps),
                                                      Cell(rate.percentOfPeak).shown(Format::Percent)));
        }
        addCounters(*gpu);
    } else {
        for (const Flow& arrow : m_document.zoom().arrowsThrough(event, 2 * kMostShownVariants)) {
            if (isGpuWork(trace.events.role[arrow.to])) addEventLink("Launched", arrow.to);
        }
    }
    if (!arguments.empty()) m_facts->addHeading("Arguments");
    std::string all;
    std::size_t shownCharacters = 0, shown = 0;
    for (const auto& [key, value] : arguments) {
        all += fmt::format("{}: {}\n", key, value);
        if (shown == kMostShownArguments || shownCharacters > kMostShownCharacters) continue;
        const std::string text = elided(value, 3000);
        m_facts->addFact(elided(key, 100), text);
        shownCharacters += text.size();
        ++shown;
    }
    if (!arguments.empty())
        m_facts->addLink(shown < arguments.size() ? fmt::format("{} more", arguments.size() - shown) : "", "Copy all",
                         [all] { copyText(all); });
    addFullName(trace.nameOf(event));
    m_facts->finish();
}

} // namespace ks
