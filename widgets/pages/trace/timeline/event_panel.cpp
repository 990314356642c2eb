#include "widgets/pages/trace/timeline/event_panel.h"

#include "model/analysis/event_details.h"
#include "model/analysis/findings/findings.h"
#include "model/analysis/kernels/kernel_details.h"
#include "model/analysis/steps/interruption_words.h"
#include "model/qt/strings.h"
#include "widgets/common/controls.h"
#include "widgets/common/fact_sheet.h"
#include "widgets/common/figure_row.h"
#include "widgets/common/messages.h"
#include "widgets/pages/trace/kernels/speedup_slider.h"
#include "widgets/tables/kernel_table.h"
#include "widgets/tables/launch_table.h"
#include "widgets/timeline/timeline_view.h"

#include <QApplication>
#include <QClipboard>

namespace ks {
namespace {

std::string describeOrigin(const Interpretation& meaning, const GpuEvent& gpu) {
    const LaunchSite site = meaning.siteOf(gpu);
    const std::string launcher = site.launcher != kNoEvent ? ", launched by " + elided(site.operatorName(), 60) : "";
    return meaning.categoryOf(gpu).label + launcher +
           withQuotes(usersLineOf(meaning, gpu.event) ? sourceLineOf(meaning, gpu.event)
                                                      : sourceLineOf(*site.trace, site.call));
}

/// The path is known for one step alone.
std::string placeOnPath(const TraceDocument& document, EventId event) {
    const std::shared_ptr<const Outlook>& outlook = document.outlook();
    const bool isOnPath = outlook && std::ranges::count(outlook->path, event, &Outlook::Span::event) > 0;
    return isOnPath ? "on the critical path" : "";
}

std::vector<FigureRow::Figure> figuresOf(const TraceDocument& document, EventId event) {
    const Trace& trace = document.trace();
    const auto timeOf = [](std::int64_t ns) { return formatTime(static_cast<double>(ns)); };
    std::vector<FigureRow::Figure> figures{
        {"Duration", timeOf(trace.events.durationNs[event]), placeOnPath(document, event)}};
    const GpuEvent* gpu = trace.gpuEventOf(event);
    if (gpu == nullptr) {
        if (trace.isPlaced(event))
            figures.push_back(
                {"Starts at", timeOf(trace.events.startNs[event] - trace.extent.beginNs), "from the trace's start"});
        return figures;
    }
    if (const LaunchRate rate = document.meaning().rateOf(*gpu); rate.gbps) {
        const bool isEstimate = rate.source <= WorkSource::Estimate || rate.isBorrowed;
        const std::string mark = rate.source == WorkSource::LowerBound ? "≥" : isEstimate ? "≈" : "";
        figures.push_back({"Traffic", mark + formatBytes(*rate.bytes),
                           rate.isBorrowed ? "as measured in another launch"
                           : isEstimate    ? "from its shapes"
                                           : nameOf(rate.source)});
        figures.push_back(
            {"Bandwidth", mark + formatNumber(*rate.gbps) + " GB/s",
             rate.memoryNs ? formatPercent(100 * *rate.memoryNs / static_cast<double>(trace.events.durationNs[event])) +
                                 " of the peak"
                           : ""});
    }
    if (gpu->launch != kNoEvent && trace.isPlaced(gpu->launch) &&
        trace.events.startNs[event] >= trace.events.startNs[gpu->launch])
        figures.push_back({"Waited in the queue",
                           timeOf(trace.events.startNs[event] - trace.events.startNs[gpu->launch]),
                           "after its launch"});
    return figures;
}

} // namespace

EventPanel::EventPanel(TraceDocument& document, TimelineView& view)
    : m_document(document), m_title(named(new ElidedLabel(TextRole::Code), "Details title")),
      m_subtitle(new ElidedLabel), m_figures(new FigureRow(FigureRow::Look::Tiles)),
      m_facts(named(new FactSheet(30), "Details")), m_launched(new LaunchTable("Launched", "Launched")) {
    auto* empty = new EmptyState;
    empty->setReason("cursor", "Click a kernel or a slice", "The wheel zooms, and a drag pans. F1 lists all keys.");
    auto* kernels = new KernelTable(document, "Kernels in view");
    connect(kernels, &DataTable::rowActivated, this,
            [this, kernels](RowRef row) { emit eventRequested(kernels->kernelAt(row).longestEvent); });
    addWidget(widgetOf(rowOf({{kernels, 5}, {empty, 3}})));
    if (document.trace().gpuEvents.empty()) kernels->hide();
    QLayout* glance =
        columnOf({rowOf({{m_title, 1},
                         makeButton("Zoom to it", [&view] { view.fitSelection(); }),
                         makeButton("Find all like it",
                                    [&view, &document] { emit view.likesRequested(document.focus().event); })}),
                  rowOf({{m_subtitle, 3}, {new SpeedupSlider(document), 2}}), m_figures, Stretch()});
    glance->setSpacing(4);
    addWidget(widgetOf(rowOf({{glance, 5}, {m_launched, 7}, {m_facts, 3}})));
    m_launched->onActivated = [this](EventId event) { emit eventRequested(event); };
    // What is selected must not change the room that the timeline has.
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    for (const auto signal : {&TraceDocument::focusChanged, &TraceDocument::analysisChanged})
        connect(&document, signal, this, &EventPanel::refresh);
}

void EventPanel::showEvent(QShowEvent* /*event*/) { refresh(); }

void EventPanel::refresh() {
    const EventId event = m_document.focus().event;
    m_describing.cancel();
    if (!isVisible() || event == kNoEvent) return setCurrentIndex(0);
    m_describing.start(
        [trace = m_document.sharedTrace(), event](const Progress&) { return argumentsOf(*trace, event); },
        std::bind_front(&EventPanel::display, this, event));
}

void EventPanel::addEventLink(std::string_view name, EventId event) {
    if (event != kNoEvent)
        m_facts->addLink(name, elided(labelOf(m_document.trace(), event), 60),
                         [this, event] { emit eventRequested(event); });
}

void EventPanel::addOrigin(const GpuEvent& gpu) {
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

void EventPanel::addWork(const GpuEvent& gpu) {
    const Interpretation& meaning = m_document.meaning();
    if (const LaunchRate rate = meaning.rateOf(gpu); rate.gbps && rate.source <= WorkSource::Estimate)
        m_facts->addFact("Bytes", meaning.workOf(gpu).formula);
    for (const Reading& reading : meaning.metricsOf(gpu)) {
        const Metric& metric = allMetrics()[reading.metric];
        if (reading.source == MetricSource::Sampling && reading.metric != kDramBytes)
            m_facts->addFact(metric.title, Cell(reading.value).shown(metric.unit));
    }
}

void EventPanel::addArguments(const Arguments& arguments) {
    // Laying out more than this would stall the window; the rest can be copied.
    constexpr std::size_t kMostCharacters = 12'000, kMostArguments = 150;
    if (arguments.empty()) return;
    m_facts->addHeading("Arguments");
    std::string all;
    std::size_t characters = 0, shown = 0;
    for (const auto& [key, value] : arguments) {
        all += fmt::format("{}: {}\n", key, value);
        if (shown == kMostArguments || characters > kMostCharacters) continue;
        const std::string text = elided(value, 3000);
        m_facts->addFact(elided(key, 100), text);
        characters += text.size();
        ++shown;
    }
    m_facts->addLink(shown < arguments.size() ? fmt::format("{} more", arguments.size() - shown) : "", "Copy all",
                     [all] { QApplication::clipboard()->setText(qs(all)); });
}

void EventPanel::display(EventId event, const Arguments& arguments) {
    const Trace& trace = m_document.trace();
    const GpuEvent* gpu = trace.gpuEventOf(event);
    const Track& track = trace.tracks[trace.events.track[event]];
    setCurrentIndex(1);
    m_title->setLine(qs(labelOf(trace, event)));
    m_subtitle->setLine(
        qs(gpu != nullptr ? describeOrigin(m_document.meaning(), *gpu) : track.process + ", " + track.name));
    m_figures->display(figuresOf(m_document, event));

    const bool mayLaunch = (track.kind == TrackKind::Thread || track.kind == TrackKind::StreamMarkers) &&
                           trace.events.role[event] <= Role::Slice && (trace.hasLaunches || trace.hasOperators);
    m_launched->setVisible(mayLaunch);
    if (mayLaunch)
        m_launched->load(m_document.meaning(), [meaning = m_document.meaning(), event](const Progress& progress) {
            return launchesWithin(meaning, event, progress);
        });

    m_facts->begin();
    addEventLink("Inside", trace.parents[event]);
    if (gpu != nullptr) {
        addOrigin(*gpu);
        addWork(*gpu);
    } else {
        for (const Flow& arrow : m_document.zoom().arrowsThrough(event, 8)) {
            if (isGpuWork(trace.events.role[arrow.to])) addEventLink("Launched", arrow.to);
        }
    }
    m_facts->addFact("Start", trace.isPlaced(event)
                                  ? exactMicroseconds(trace.events.startNs[event] - trace.extent.beginNs) + " µs"
                                  : "not recorded");
    m_facts->addFact("Duration", exactMicroseconds(trace.events.durationNs[event]) + " µs");
    if (const std::string_view category = trace.strings[trace.events.category[event]]; !category.empty())
        m_facts->addFact("Kind", elided(category, 200));
    addArguments(arguments);
    m_facts->addFullName(trace.nameOf(event));
    m_facts->finish();
}

} // namespace ks
