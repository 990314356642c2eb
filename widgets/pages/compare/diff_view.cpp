#include "widgets/pages/compare/diff_view.h"

#include "model/core/system/files.h"
#include "model/qt/strings.h"
#include "model/report/waterfall.h"
#include "widgets/charts/plots.h"
#include "widgets/common/controls.h"
#include "widgets/common/messages.h"
#include "widgets/common/theme.h"
#include "widgets/pages/compare/change_table.h"
#include "widgets/pages/inside/inside_pair.h"
#include "widgets/timeline/timeline_view.h"

#include <QCheckBox>
#include <QComboBox>
#include <QEvent>
#include <QLineEdit>
#include <QTabWidget>

#include <cmath>
#include <ranges>
#include <utility>

namespace ks {
namespace {

BarPlot waterfallOf(const TraceDiff& diff) {
    BarPlot plot{.valueAxis = "Wall time of a step"};
    for (const WaterfallBar& bar : waterfallBars(diff))
        plot.rows.push_back(
            {qs(bar.label),
             {{.value = bar.toNs, .colour = colourOf(bar.rgb), .note = qs(bar.note), .start = bar.fromNs}},
             bar.note});
    plot.axisStart = plot.rows.front().bars.front().start;
    return plot;
}

} // namespace

DiffView::DiffView(LoadedDiff loaded) : m_diff(std::move(loaded.diff)) {
    m_sides[0].document = std::make_unique<TraceDocument>(std::move(loaded.before));
    m_sides[1].document = std::make_unique<TraceDocument>(std::move(loaded.after));
    auto* tabs = named(new QTabWidget, "Diff views");
    tabs->addTab(makeChanges(), "Changes");
    tabs->addTab(splitOf("Diff timelines", Qt::Vertical,
                         {{makeTimeline(m_sides[0], "Before", *m_diff->before), 1},
                          {makeTimeline(m_sides[1], "After", *m_diff->after), 1}}),
                 "Timelines");
    InsidePair::Choices before = InsidePair::choicesIn(*m_sides[0].document->analysis()),
                        after = InsidePair::choicesIn(*m_sides[1].document->analysis());
    if (!before.empty() && !after.empty()) {
        auto* pair = new InsidePair;
        pair->display(std::move(before), std::move(after), false);
        tabs->addTab(pair, "Inside the kernels");
    }
    connect(tabs, &QTabWidget::currentChanged, this, &DiffView::align, Qt::QueuedConnection);
    auto* warnings = named(new Banner(Banner::Kind::Warning), "Diff warnings");
    setLayout(columnOf(
        {named(makeLabel(qs(m_diff->sentences[0]), TextRole::Title, true), "Diff verdict"),
         makeLabel(qs(printable(withQuotes(m_diff->sentences[1] + ' ' + m_diff->sentences[2]))), TextRole::Muted, true),
         warnings,
         {tabs, 1}},
        kPageMargin));
    warnings->setMessage(qs(joined(m_diff->warnings, "\n")));
}

// The timelines refer to the documents, so they go first.
DiffView::~DiffView() { qDeleteAll(findChildren<QWidget*>(Qt::FindDirectChildrenOnly)); }

QWidget* DiffView::makeChanges() {
    auto* waterfall = new PlotView("Waterfall");
    waterfall->display(waterfallOf(*m_diff));
    auto* table = new ChangeTable(m_diff);
    QComboBox* grouping = makeComboBox("Group changes by", {"By kernel", "By category", "By operator", "By verdict"});
    QLineEdit* filter = makeSearchField("Filter changes", "Filter by name, operator or shape");
    auto* onlyChanged = named(new QCheckBox("Only what changed"), "Only what changed");
    const auto refresh = [=] {
        table->display(static_cast<ChangeTable::Grouping>(grouping->currentIndex()), filter->text(),
                       onlyChanged->isChecked());
    };
    connect(grouping, &QComboBox::currentIndexChanged, table, refresh);
    connect(filter, &QLineEdit::textChanged, table, refresh);
    connect(onlyChanged, &QCheckBox::toggled, table, refresh);
    refresh();
    QWidget* list = widgetOf(columnOf(
        {rowOf({grouping, {filter, 1}, onlyChanged, Stretch(), makeLabel("Times are for each step", TextRole::Label)}),
         table}));

    QLabel* explanation =
        named(makeLabel("Select a kernel for all that changed in it.", TextRole::Muted, true), "Kernel changes");
    connect(table, &DataTable::rowSelected, this, [this, table, explanation](RowRef row) {
        if (row.isGroup) return;
        const PieceChange& change = table->changeAt(row);
        explanation->setText(qs(printable(elided(
            fmt::format("{} {}. {}", change.either().operatorName, change.either().shapes, change.explanation), 500))));
        for (const auto& [side, piece] : {std::pair{&m_sides[0], change.before}, {&m_sides[1], change.after}})
            side->document->setFocus(piece != nullptr
                                         ? Focus{side->document->trace().events.name[piece->example], kNoEvent, true}
                                         : Focus());
    });
    return widgetOf(columnOf({{splitOf("Diff changes", Qt::Vertical, {{waterfall, 4}, {list, 5}}), 1}, explanation}));
}

QWidget* DiffView::makeTimeline(Side& side, const QString& name, const StepProfile& profile) {
    constexpr std::size_t kMostSteps = 2000;
    side.view = named(new TimelineView(*side.document), name + " timeline");
    side.view->viewport()->installEventFilter(this);
    side.step = makeComboBox(name + " step");
    for (const std::size_t step : profile.steps | std::views::take(kMostSteps))
        side.step->addItem(qs(printable(side.document->meaning().steps()[step].name)), static_cast<qulonglong>(step));
    side.step->setCurrentIndex(side.step->count() / 2);
    connect(side.step, &QComboBox::currentIndexChanged, this, &DiffView::align);
    return widgetOf(columnOf(
        {rowOf({makeLabel(name + ": " + qs(printable(Path(profile.source).filename().string())), TextRole::Heading),
                Stretch(), side.step}),
         side.view},
        4));
}

TimeRange DiffView::Side::stepRange() const {
    return document->meaning().steps()[step->currentData().toULongLong()].period;
}

void DiffView::align() {
    const std::int64_t lengthNs = std::max(m_sides[0].stepRange().lengthNs(), m_sides[1].stepRange().lengthNs());
    for (Side& side : m_sides) {
        side.view->extendTo(side.stepRange().beginNs + lengthNs);
        side.view->showRange({side.stepRange().beginNs, side.stepRange().beginNs + lengthNs});
        side.shown = side.view->scene().window.range();
    }
}

/// Panning or zooming either timeline moves the other to the same place in its step.
bool DiffView::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() != QEvent::Paint) return false;
    const std::size_t index = watched == m_sides[0].view->viewport() ? 0 : 1;
    Side &moved = m_sides[index], &other = m_sides[1 - index];
    const TimeRange range = moved.view->scene().window.range();
    if (std::exchange(moved.shown, range) == range) return false;
    const std::int64_t shiftNs = other.stepRange().beginNs - moved.stepRange().beginNs;
    other.view->showRange({range.beginNs + shiftNs, range.endNs + shiftNs}, 0);
    other.shown = other.view->scene().window.range();
    return false;
}

} // namespace ks
