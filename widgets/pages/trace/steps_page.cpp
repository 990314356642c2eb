#include "widgets/pages/trace/steps_page.h"

#include "model/qt/strings.h"
#include "model/report/replay_report.h"
#include "model/report/step_parts.h"
#include "model/report/tables/step_tables.h"
#include "widgets/charts/parts_bar.h"
#include "widgets/charts/plots.h"
#include "widgets/common/controls.h"
#include "widgets/common/theme.h"
#include "widgets/pages/trace/overview/run_card.h"
#include "widgets/tables/data_table.h"

#include <QTabWidget>
#include <QTimer>

#include <ranges>
#include <set>

namespace ks {
namespace {

BarPlot plotOf(const Interpretation& meaning, const StepBreakdown& breakdown) {
    constexpr std::size_t kMostRows = 2000;
    const std::vector<StepPart> parts = stepParts(meaning, breakdown.mean);
    BarPlot plot{.valueAxis = "Wall time", .isStacked = true};
    for (const StepPart& part : parts)
        plot.key.emplace_back(
            qs(fmt::format("{} {}", part.label, formatPercent(100 * part.ns(breakdown.mean) / breakdown.mean.wallNs))),
            colourOf(part.rgb));
    for (const StepSplit& split : breakdown.steps | std::views::take(kMostRows)) {
        const std::string name = breakdown.deviceCount > 1
                                     ? fmt::format("{}, GPU {}", split.name, meaning.trace().devices[split.device].id)
                                     : split.name;
        BarPlot::Row& row = plot.rows.emplace_back(BarPlot::Row{.name = qs(printable(name)), .toolTip = name});
        double startNs = 0;
        for (const StepPart& part : parts) {
            row.bars.push_back({.value = startNs + part.ns(split), .colour = colourOf(part.rgb), .start = startNs});
            row.toolTip += fmt::format("\n{}: {}", part.label, formatTime(part.ns(split)));
            startNs += part.ns(split);
        }
        row.bars.back().note = timeText(split.wallNs) +
                               (split.phase != Phase::Step ? QString("  ") + labelOf(split.phase) : "") + "  " +
                               nameOf(split.mark);
    }
    // A step that stands out is shown among the usual ones.
    const auto drawn = breakdown.steps | std::views::take(kMostRows);
    const auto longest = std::ranges::max_element(drawn, {}, &StepSplit::wallNs);
    if (longest != drawn.end() && longest->wallNs >= 1.5 * breakdown.typical.wallNs)
        plot.rowInView = longest - drawn.begin();
    return plot;
}

std::vector<PartsBar::Part> partsOfPath(const CriticalPath& path) {
    std::vector<PartsBar::Part> parts;
    for (const auto& [kind, label] : {std::pair{PathKind::Gpu, "Kernels"},
                                      {PathKind::Host, "Host"},
                                      {PathKind::Communication, "Communication"},
                                      {PathKind::Copies, "Copies"},
                                      {PathKind::Latency, "Latency"}}) {
        if (path.timeOf(kind) > 0)
            parts.push_back({label, timeText(path.timeOf(kind)), path.timeOf(kind), colourOf(rgbOf(kind))});
    }
    return parts;
}

} // namespace

StepsPage::StepsPage(TraceDocument& document)
    : TracePage(document), m_chart(new PlotView("Step chart")), m_steps(new DataTable("Step breakdown")),
      m_owners(new DataTable("Idle time")), m_gaps(new DataTable("Longest gaps")), m_path(new DataTable("Path")),
      m_phases(new DataTable("Phases")), m_interruptions(new DataTable("Interruptions")) {
    QTabWidget* tables = m_tables = named(new QTabWidget, "Step tables");
    tables->addTab(m_owners, "Why the GPU was idle");
    auto* aboutPath = named(makeLabel({}, TextRole::Body, true), "About the path");
    tables->addTab(widgetOf(columnOf({aboutPath, m_path}, 4)), "Critical path");
    tables->addTab(m_phases, "Phases");
    auto* pathParts = new PartsBar("Parts of the path");
    auto* pathTitle = new ElidedLabel(TextRole::Label);
    QWidget* runCard = new RunCard(document, [this](TimeRange range) { emit rangeRequested(range); });
    runCard->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Preferred);
    QWidget* pathCard = cardOf(columnOf({pathTitle, pathParts}));
    QLayout* cards = rowOf({{runCard, 1}, {pathCard, 1}});
    pathParts->onClicked = [tables](std::size_t) { tables->setCurrentIndex(1); };
    const auto showPath = [this, &document, aboutPath, pathParts, pathTitle, pathCard] {
        const std::shared_ptr<const Outlook>& outlook = document.outlook();
        if (!outlook) return;
        const CriticalPath& path = outlook->unchanged.path;
        pathTitle->setLine(qs("The critical path of " + path.step + ": the chain of work that sets its length"));
        pathParts->display(partsOfPath(path));
        pathCard->setHidden(path.parts.empty());
        aboutPath->setText(qs(path.parts.empty() ? outlook->unchanged.doubt
                                                 : fmt::format("{}: {}. {}", printable(path.step), describePath(path),
                                                               describeFit(outlook->unchanged))));
        m_path->setContent({.rows = {path.parts, pathColumns(path.lengthNs)}, .owner = outlook});
    };
    connect(&document, &TraceDocument::outlookChanged, this, showPath);
    tables->addTab(m_gaps, "Longest gaps");
    tables->addTab(m_steps, "Steps, launch delay and queue");
    tables->addTab(m_interruptions, "Interruptions");
    QLabel* hint = makeLabel("Double-click a row to see it on the timeline.", TextRole::Label);
    hint->setFixedHeight(kControlHeight);
    tables->setCornerWidget(hint);
    setContent(columnOf({cards, {splitOf("Steps", Qt::Vertical, {{m_chart, 1}, {tables, 1}}), 1}}));
    showPath();
    connect(tables, &QTabWidget::currentChanged, this, &StepsPage::fillTableInView);
    const auto reveal = [this](EventId event) {
        if (event != kNoEvent) emit eventRequested(event);
    };
    const auto revealGap = [this, reveal](EventId event, TimeRange gap) {
        reveal(event);
        if (gap.lengthNs() > 0) emit rangeRequested(gap);
    };
    connect(m_owners, &DataTable::rowActivated, this, [this, revealGap](RowRef row) {
        revealGap(m_shown->owners.at(row.index).event, m_shown->owners[row.index].longest);
    });
    connect(m_path, &DataTable::rowActivated, this, [this, reveal](RowRef row) {
        reveal(std::static_pointer_cast<const Outlook>(m_path->tableModel().content().owner)
                   ->unchanged.path.parts.at(row.index)
                   .event);
    });
    connect(m_phases, &DataTable::rowActivated, this, [this](RowRef row) {
        this->document().setFilter(&FilterChoice::phase, m_shown->phases.at(row.index).phase);
    });
    connect(m_gaps, &DataTable::rowActivated, this, [this, revealGap](RowRef row) {
        revealGap(m_shown->longestGaps.at(row.index).event, m_shown->longestGaps[row.index].range);
    });
    connect(m_interruptions, &DataTable::rowActivated, this, [this](RowRef row) {
        emit rangeRequested(this->document().meaning().account().groups.at(row.index).longest);
    });
    connect(m_steps, &DataTable::rowActivated, this, [this](RowRef row) {
        filterTo(m_shown->steps.at(row.index));
        emit pageRequested(Page::Timeline);
    });
    connect(&document, &TraceDocument::analysisChanged, this, &StepsPage::refresh);
}

void StepsPage::showEvent(QShowEvent* event) {
    TracePage::showEvent(event);
    showContentIfGpuWork();
    // In a turn of its own: laying out the page and filling it together would be a noticeable pause.
    QTimer::singleShot(1, this, &StepsPage::refresh);
}

void StepsPage::refresh() {
    if (!isVisible() || m_shown.get() == &document().analysis()->steps) return;
    showContentIfGpuWork();
    const bool isFirst = !m_shown;
    m_shown = sharedMember(document().analysis(), &TraceAnalysis::steps);
    m_tables->setTabVisible(m_tables->indexOf(m_interruptions), !document().meaning().account().groups.empty());
    const bool areInterruptionsMore = m_shown->mean.idleTotalNs() > 2 * m_shown->typical.idleTotalNs();
    if (isFirst && areInterruptionsMore && m_tables->isTabVisible(m_tables->indexOf(m_interruptions)))
        m_tables->setCurrentWidget(m_interruptions);
    m_plotting.start(
        [meaning = document().meaning(), shown = m_shown](const Progress&) { return plotOf(meaning, *shown); },
        [this, shown = m_shown](BarPlot plot) {
            m_chart->onClicked = [this, shown](std::size_t row) { filterTo(shown->steps.at(row)); };
            if (plot.rows.empty()) return m_chart->display("No step is in this range.");
            m_chart->display(std::move(plot));
        });
    fillTableInView();
}

void StepsPage::filterTo(const StepSplit& split) {
    if (split.step < document().meaning().steps().size())
        document().setFilter(&FilterChoice::step, split.step); // Its chart may lag.
}

void StepsPage::fillTableInView() {
    if (!m_shown) return;
    if (m_steps->isVisible()) {
        m_steps->columns().setHidden(m_shown->deviceCount > 1 ? std::set<std::string>()
                                                              : std::set<std::string>{"Device"});
        return m_steps->setContent(
            {.rows = {sharedMember(m_shown, &StepBreakdown::steps), splitColumns(document().meaning())}});
    }
    const Interpretation& meaning = document().meaning();
    if (m_interruptions->isVisible())
        return m_interruptions->setContent({.rows = {meaning.account().groups, interruptionColumns(meaning)}});
    if (m_phases->isVisible()) return m_phases->setContent({.rows = {m_shown->phases, phaseColumns()}});
    if (m_gaps->isVisible())
        return m_gaps->setContent(
            {.rows = {sharedMember(m_shown, &StepBreakdown::longestGaps), idleGapColumns(meaning)}});
    m_owners->setContent({.rows = {sharedMember(m_shown, &StepBreakdown::owners), idleOwnerColumns()},
                          .style = [shown = m_shown](RowRef row, const Heading& heading) {
                              return heading.key == "idle_us"
                                         ? CellStyle{.barFraction = shown->owners[row.index].nsPerStep /
                                                                    shown->typical.idleTotalNs(),
                                                     .barRgb = rgbOf(shown->owners[row.index].cause)}
                                         : CellStyle();
                          }});
}

} // namespace ks
