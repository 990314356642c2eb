#include "widgets/pages/trace/timeline/timeline_page.h"

#include "model/qt/strings.h"
#include "widgets/common/colour_legend.h"
#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/messages.h"
#include "widgets/pages/trace/kernels/source_panel.h"
#include "widgets/pages/trace/timeline/event_panel.h"
#include "widgets/pages/trace/timeline/range_panel.h"
#include "widgets/pages/trace/timeline/timeline_search.h"
#include "widgets/timeline/timeline_view.h"

#include <QTabWidget>
#include <ranges>

namespace ks {
namespace {

/// Among the colourings.
constexpr int kFirstCounter = 3;

QString categoryKey(const TraceDocument& document) {
    constexpr std::size_t kMostKeys = 6; // More would not fit beside the tabs; a kernel's tooltip names its category.
    std::vector<std::pair<QString, QColor>> entries;
    for (const CategoryTotal& total : document.analysis()->summary.categories | std::views::take(kMostKeys))
        entries.emplace_back(qs(printable(elided(total.category.label, 28))), colourOf(total.category.rgb));
    return colourKey(entries);
}

} // namespace

TimelinePage::TimelinePage(TraceDocument& document)
    : TracePage(document), m_view(new TimelineView(document)), m_search(new TimelineSearch(document, *m_view)) {
    QWidget* legends = nullptr;
    QWidget* colouring = makeColouring(legends);
    QTabWidget* details = makeDetails();
    details->setCornerWidget(legends);
    setContent(columnOf({rowOf({colouring, makeSwitches(), Stretch(), m_search}),
                         {splitOf("Timeline", Qt::Vertical, {{m_view, 17}, {details, 8}}), 1}}));
    setFocusProxy(m_view);
    colouring->setHidden(document.trace().gpuEvents.empty());
    connect(m_search, &TimelineSearch::eventRequested, this, &TimelinePage::reveal);

    if (!document.trace().origin.hasNoTimes) return;
    showEmptyState().setReason("info-circle", "This profile has no timestamps",
                               qs(document.trace().origin.name) + " keeps only each kernel's count and total time.");
    showEmptyState().setAction("Show the kernels", [this] { emit pageRequested(Page::Kernels); });
}

QWidget* TimelinePage::makeColouring(QWidget*& legends) {
    QComboBox* colouring =
        makeComboBox("Colouring", {"Colour by category", "Colour by percent of peak", "Colour by Inductor's rule"});
    std::vector<TrackId> counters; // One for each further colouring.
    for (const TrackId id : document().trace().trackOrder) {
        const Track& track = document().trace().tracks[id];
        if (!track.sampling || !track.sampling->metric || colouring->findText("Colour by " + qs(track.name)) >= 0)
            continue;
        colouring->addItem("Colour by " + qs(track.name));
        counters.push_back(id);
    }
    colouring->setItemIcon(0, iconNamed("palette"));

    auto* key = makeLabel({}, TextRole::Label);
    key->setTextFormat(Qt::RichText);
    auto* legend = new ColourLegend;
    legends = widgetOf(rowOf({key, legend}));
    legends->setFixedHeight(kControlHeight);
    const auto showColouring = [this, colouring, key, legend, counters] {
        const bool byBandwidth = colouring->currentIndex() > 0;
        key->setText(categoryKey(document()));
        key->setHidden(byBandwidth);
        legend->setHidden(!byBandwidth);
        if (colouring->currentIndex() < kFirstCounter) {
            m_view->setColourByBandwidth(byBandwidth);
            return legend->showGrades(document().scale());
        }
        const TrackId id = counters[colouring->currentIndex() - kFirstCounter];
        const Track& track = document().trace().tracks[id];
        const bool isPercent = allMetrics()[*track.sampling->metric].unit == Format::Percent;
        const double most = isPercent ? 100 : std::max(1e-9, document().zoom().tracks[id].counter.most);
        m_view->setColourByBandwidth(true, track.sampling->metric, most);
        legend->showRamp(qs(track.name + ": 0"), qs(formatNumber(most)));
    };
    connect(colouring, &QComboBox::currentIndexChanged, this, [this, showColouring](int index) {
        if (index > 0 && index < kFirstCounter) document().setScale(static_cast<BandwidthScale>(index - 1));
        showColouring();
    });
    connect(&document(), &TraceDocument::scaleChanged, this, [this, colouring] {
        if (colouring->currentIndex() > 0 && colouring->currentIndex() < kFirstCounter)
            colouring->setCurrentIndex(1 + static_cast<int>(document().scale()));
    });
    connect(&document(), &TraceDocument::analysisChanged, this, showColouring);
    showColouring();
    return colouring;
}

QLayout* TimelinePage::makeSwitches() {
    QBoxLayout* row = rowOf({});
    const auto addSwitch = [&](const QString& name, const char* icon, const QString& help,
                               const std::function<void(bool)>& onToggled) {
        auto* button = named(new QPushButton(iconNamed(icon), ' ' + name), name);
        button->setCheckable(true);
        button->setToolTip(help);
        connect(button, &QPushButton::toggled, this, onToggled);
        row->addWidget(button);
    };
    if (document().trace().hasLaunches)
        addSwitch("Critical path", "signpost-split",
                  "Show the chain of work and waits that sets the length of the chosen step, or of the median one",
                  [this](bool on) {
                      m_view->setShowsPath(on);
                      if (on) showOutlook();
                  });
    if (m_view->scene().layout.minorCount() > 0)
        addSwitch("All tracks", "eye",
                  "Also show the other counters, and the tracks that hold only the profiler's own events",
                  [this](bool on) { m_view->setShowsMinor(on); });
    row->addWidget(
        makeIconButton("Fit all", "arrows-angle-expand", [this] { m_view->showRange(document().trace().extent); }));
    return row;
}

QTabWidget* TimelinePage::makeDetails() {
    auto* tabs = named(new QTabWidget, "Timeline details");
    auto* selection = new EventPanel(document(), *m_view);
    auto* range = new RangePanel(document(), std::bind_front(&TimelinePage::reveal, this));
    tabs->addTab(selection, "Selection");
    tabs->addTab(range, "Range");
    tabs->addTab(m_search->results(), "Search results");
    if (!document().trace().gpuEvents.empty()) tabs->addTab(new SourcePanel(document(), Qt::Horizontal), "Source");
    tabs->setMinimumHeight(2 * kControlHeight);
    tabs->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);

    connect(selection, &EventPanel::eventRequested, this, &TimelinePage::reveal);
    connect(m_search, &TimelineSearch::found, tabs, [this, tabs] { tabs->setCurrentWidget(m_search->results()); });
    connect(&document(), &TraceDocument::filterChanged, tabs, [this, tabs, range] {
        if (m_view->scene().selectedRange()) tabs->setCurrentWidget(range);
    });
    connect(m_view, &TimelineView::eventChosen, tabs, [tabs, selection] {
        if (tabs->tabText(tabs->currentIndex()) != "Source") tabs->setCurrentWidget(selection);
    });
    return tabs;
}

bool TimelinePage::focusSearch() {
    m_search->takeKeyboard();
    return true;
}

void TimelinePage::reveal(EventId event) {
    document().focusEvent(event);
    m_view->reveal(event);
}

void TimelinePage::showRange(TimeRange range) { m_view->showRange(range, 0.25); }

void TimelinePage::showOutlook() {
    const std::shared_ptr<const Outlook>& outlook = document().outlook();
    if (outlook && outlook->step.lengthNs() > 0)
        m_view->showRange({outlook->step.beginNs, std::max(outlook->step.endNs, outlook->changedStep.endNs)}, 0.03);
}

} // namespace ks
