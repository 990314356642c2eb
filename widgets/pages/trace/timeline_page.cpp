#include "widgets/pages/trace/timeline_page.h"

#include "model/qt/strings.h"
#include "widgets/common/bandwidth_legend.h"
#include "widgets/common/controls.h"
#include "widgets/common/messages.h"
#include "widgets/common/theme.h"
#include "widgets/tables/kernel_table.h"
#include "widgets/timeline/timeline_view.h"

#include <QCheckBox>
#include <QLineEdit>
#include <QShortcut>
#include <QToolButton>

namespace ks {
namespace {

/// Among the colourings.
constexpr int kFirstCounter = 3;

QString categoryKey(const TraceDocument& document) {
    std::vector<std::pair<QString, QColor>> entries;
    for (const CategoryTotal& total : document.analysis()->summary.categories)
        entries.emplace_back(qs(printable(total.category.label)), colourOf(total.category.rgb));
    return colourKey(entries);
}

} // namespace

TimelinePage::TimelinePage(TraceDocument& document)
    : TracePage(document), m_view(new TimelineView(document)), m_search(named(new QLineEdit, "Search")),
      m_matchCount(named(makeLabel({}, TextRole::Muted), "Matches")) {
    auto* key = makeLabel({}, TextRole::Muted, true);
    key->setTextFormat(Qt::RichText);
    auto* legend = new BandwidthLegend;
    auto* keys = new ElidedLabel;
    keys->setLine("W S or wheel: zoom · A D or drag: pan · Shift+drag: measure · F: fit selection · 0: fit all · /: "
                  "search · F1: all keys");
    QComboBox* colouring =
        makeComboBox("Colouring", {"Colour by category", "Colour by percent of peak", "Colour by Inductor's rule"});
    std::vector<const Track*> counters; // One for each further colouring.
    for (const TrackId id : document.trace().trackOrder) {
        const Track& track = document.trace().tracks[id];
        if (!track.sampling || !track.sampling->metric || colouring->findText("Colour by " + qs(track.name)) >= 0)
            continue;
        colouring->addItem("Colour by " + qs(track.name));
        counters.push_back(&track);
    }
    auto* path = named(new QCheckBox("Critical path"), "Critical path");
    path->setToolTip("Show the chain of work and waits that sets the length of the chosen step, or of the median one");
    connect(path, &QCheckBox::toggled, this, [this](bool on) {
        m_view->setShowsPath(on);
        if (on) showOutlook();
    });
    QWidget* splitter = splitOf("Timeline", Qt::Vertical,
                                {{widgetOf(columnOf({{m_view, 1}, key, legend, keys})), 2}, {makeRangePanel(), 1}});
    setContent(columnOf({rowOf({{makeToolbar(), 1},
                                path,
                                colouring,
                                makeButton("Fit all", [this] { m_view->showRange(this->document().trace().extent); })}),
                         {splitter, 1}}));
    setFocusProxy(m_view);
    colouring->setHidden(document.trace().gpuEvents.empty());
    path->setHidden(!document.trace().hasLaunches);
    if (document.trace().origin.hasNoTimes)
        showEmptyState().setReason(
            QStyle::SP_MessageBoxInformation, "This profile has no timestamps",
            qs(document.trace().origin.name) +
                " keeps only each kernel's count and total time. The Kernels and Operators pages show those.");
    connect(m_view, &TimelineView::likesRequested, m_search, &QLineEdit::setText);

    const auto showColouring = [this, &document, colouring, key, legend, counters] {
        const bool byBandwidth = colouring->currentIndex() > 0;

        key->setText(categoryKey(document));
        key->setHidden(byBandwidth || key->text().isEmpty());
        if (const int index = colouring->currentIndex() - kFirstCounter; index >= 0) {
            const Track& track = *counters[index];
            const bool isPercent = allMetrics()[*track.sampling->metric].unit == Format::Percent;
            const double most =
                isPercent
                    ? 100
                    : std::max(1e-9, document.zoom().tracks[&track - document.trace().tracks.data()].counter.most);
            m_view->setColourByBandwidth(true, track.sampling->metric, most);
            legend->setScale(BandwidthScale::PercentOfPeak, qs(formatNumber(most) + " · " + track.name));
        } else {
            m_view->setColourByBandwidth(byBandwidth);
            legend->setScale(document.scale());
        }
        legend->setHidden(!byBandwidth);
    };
    connect(colouring, &QComboBox::currentIndexChanged, this, [&document, showColouring](int index) {
        if (index > 0 && index < kFirstCounter) document.setScale(static_cast<BandwidthScale>(index - 1));
        showColouring();
    });
    connect(&document, &TraceDocument::scaleChanged, this, [&document, colouring] {
        if (colouring->currentIndex() > 0 && colouring->currentIndex() < kFirstCounter)
            colouring->setCurrentIndex(1 + static_cast<int>(document.scale()));
    });
    connect(&document, &TraceDocument::analysisChanged, this, showColouring);
    showColouring();
    connect(m_view, &TimelineView::searchRequested, this, &TimelinePage::focusSearch);
    connect(m_view, &TimelineView::nextMatchRequested, this, &TimelinePage::goToMatch);
}

QLayout* TimelinePage::makeToolbar() {
    m_search->setPlaceholderText("Find events");
    m_search->setClearButtonEnabled(true);
    m_search->setMaximumWidth(44 * fontMetrics().averageCharWidth());
    connect(m_search, &QLineEdit::textChanged, this, &TimelinePage::search);
    new QShortcut(Qt::Key_Escape, m_search, [this] { m_view->setFocus(); }, Qt::WidgetShortcut);
    const auto makeStepper = [this](const QString& name, int direction) {
        auto* button = named(new QToolButton, name);
        button->setArrowType(direction > 0 ? Qt::DownArrow : Qt::UpArrow);
        button->setToolTip(name + (direction > 0 ? " (Enter, or N)" : " (Shift+Enter, or Shift+N)"));
        const auto go = [this, direction] { goToMatch(direction); };
        connect(button, &QToolButton::clicked, this, go);
        if (direction > 0)
            connect(m_search, &QLineEdit::returnPressed, this, go);
        else
            new QShortcut(Qt::SHIFT | Qt::Key_Return, m_search, go, Qt::WidgetShortcut);
        return button;
    };
    return rowOf(
        {{m_search, 4}, makeStepper("Previous match", -1), makeStepper("Next match", 1), m_matchCount, Stretch()});
}

QWidget* TimelinePage::makeRangePanel() {
    auto* heading = named(new ElidedLabel(TextRole::Heading), "Range figures");
    auto* table = new KernelTable(document(), "Kernels in range");
    QWidget* panel = widgetOf(columnOf({heading, table}));
    connect(table, &DataTable::rowActivated, this,
            [this, table](RowRef row) { reveal(table->kernelAt(row).longestEvent); });
    const auto refresh = [this, heading, panel] {
        const Summary& summary = document().analysis()->summary;
        heading->setLine(
            qs(fmt::format("In these {}: {}, GPU time {}, busy {}", Cell(summary.wallNs).shown(Format::Time),
                           counted(summary.gpu.count, "launch"), Cell(summary.gpu.timeNs).shown(Format::Time),
                           Cell(summary.busyPercent).shown(Format::Percent))));
        panel->setHidden(!document().filter().range || summary.gpu.count == 0);
    };
    connect(&document(), &TraceDocument::analysisChanged, this, refresh);
    QMetaObject::invokeMethod(this, refresh, Qt::QueuedConnection); // Once the panel has its parent.
    panel->hide();
    return panel;
}

bool TimelinePage::focusSearch() {
    m_search->setFocus();
    m_search->selectAll();
    return true;
}

void TimelinePage::reveal(EventId event) {
    document().focusEvent(event);
    m_view->reveal(event);
}

void TimelinePage::showOutlook() {
    const std::shared_ptr<const Outlook>& outlook = document().outlook();
    if (outlook && outlook->step.lengthNs() > 0)
        m_view->showRange({outlook->step.beginNs, std::max(outlook->step.endNs, outlook->changedStep.endNs)}, 0.03);
}

void TimelinePage::search(const QString& text) {
    m_match.reset();
    m_pendingDirection = 0;
    const auto show = [this](std::shared_ptr<const SearchResult> matches) {
        m_matches = std::move(matches);
        m_view->setSearch(m_matches);
        m_matchCount->setText(m_matches ? qs(counted(m_matches->events.size(), "match")) : QString());
        if (m_pendingDirection != 0) goToMatch(std::exchange(m_pendingDirection, 0));
    };
    m_searching.cancel();
    if (text.isEmpty()) return show(nullptr);
    m_searching.start(
        [trace = document().sharedTrace(), text](const Progress& progress) {
            return std::make_shared<const SearchResult>(
                searchEvents(*trace, Pattern::lenient(text.toStdString()), progress));
        },
        show);
}

void TimelinePage::goToMatch(int direction) {
    if (m_searching.isRunning()) m_pendingDirection = direction;
    if (m_searching.isRunning() || !m_matches || m_matches->events.empty()) return;
    const std::vector<EventId>& events = m_matches->events;
    if (m_match) {
        m_match = (*m_match + events.size() + direction) % events.size();
    } else { // Starts from what is on screen.
        const auto first = std::ranges::lower_bound(events, m_view->scene().window.range().beginNs, {},
                                                    [&](EventId id) { return document().trace().events.startNs[id]; });
        m_match = (first - events.begin() + events.size() - (direction < 0 ? 1 : 0)) % events.size();
    }
    m_matchCount->setText(qs(fmt::format("{} of {}", formatCount(static_cast<std::int64_t>(*m_match) + 1),
                                         formatCount(std::ssize(events)))));
    reveal(events[*m_match]);
}

} // namespace ks
