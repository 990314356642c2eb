#include "widgets/pages/watch/watch_view.h"

#include "model/qt/strings.h"
#include "model/report/watch_report.h"
#include "widgets/charts/xy_plot.h"
#include "widgets/common/controls.h"
#include "widgets/pages/watch/step_line.h"
#include "widgets/tables/data_table.h"

namespace ks {

WatchView::WatchView()
    : m_verdict(named(makeLabel({}, TextRole::Heading, true), "State of the watch")),
      m_nothing(makeLabel("Nothing has stood out. A step much slower than usual, a hang or a lack of memory is saved "
                          "by itself, and listed here.",
                          TextRole::Muted, true)),
      m_command(new ElidedLabel), m_measure(makeComboBox("Chart of", {"Time of each step", "GPU memory"})),
      m_capture(makeButton("Capture the next steps", [this] { onCaptureRequested(); })),
      m_interrupt(makeButton("Stop the program…", [this] { onInterruptRequested(); })),
      m_chart(new XyView("Watched steps")), m_events(new DataTable("Captures")) {
    m_capture->setToolTip("Saves five steps, with the GPU's counters, and opens them.");
    QWidget* captures = widgetOf(columnOf({makeLabel("Captures", TextRole::Heading), m_nothing, {m_events, 1}}));
    setLayout(columnOf({m_verdict,
                        rowOf({{m_command, 1}, m_measure, m_capture, m_interrupt}),
                        {splitOf("Watch panes", Qt::Vertical, {{m_chart, 3}, {captures, 2}}), 1}},
                       kPageMargin));
    connect(m_measure, &QComboBox::currentIndexChanged, this, [this] { draw(false); });
    for (const auto signal : {&DataTable::rowClicked, &DataTable::rowActivated})
        connect(m_events, signal, this, [this](RowRef row) { choose(row.index); });
    m_chart->onClicked = [this](std::size_t point) { choose(point); };
}

void WatchView::choose(std::size_t event) { onEventChosen(m_history->events.at(event)); }

void WatchView::setCapturing(bool isCapturing) { m_capture->setEnabled(!isCapturing); }

void WatchView::display(std::shared_ptr<const WatchHistory> history, const QString& verdict) {
    if (!m_history || m_history->events != history->events)
        m_events->setContent({.rows = {history->events, watchEventColumns()}, .owner = history});
    m_history = std::move(history);
    m_verdict->setText(verdict);
    m_command->setLine(qs(printable(m_history->command)));
    m_nothing->setVisible(m_history->events.empty());
    for (QPushButton* button : {m_capture, m_interrupt}) button->setVisible(m_history->isRunning);
    draw(true);
}

void WatchView::draw(bool keepsView) {
    const Theme& theme = Theme::current();
    const std::vector<WatchedStep>& steps = m_history->steps;
    const bool showsMemory = m_measure->currentIndex() == 1;
    XyPlot plot{.x = {.label = "Since the command started", .format = Format::Time, .startsAtZero = false},
                .y = {.label = m_measure->currentText(), .format = showsMemory ? Format::Bytes : Format::Time}};
    if (steps.empty()) {
        plot.message = m_history->isRunning ? "Steps show here once the program's work on the GPU repeats."
                                            : "The program's work on the GPU did not repeat, so it has no steps.";
        return m_chart->display(std::move(plot));
    }
    if (showsMemory)
        plot.lines = {lineOfSteps("Memory", theme.accent, steps, &WatchedStep::memoryBytes)};
    else
        plot.lines = {lineOfSteps("GPU busy", theme.good, steps, &WatchedStep::busyNs),
                      lineOfSteps("Step", theme.accent, steps, &WatchedStep::durationNs)};
    const XyPlot::Line& line = plot.lines.back();
    for (const WatchEvent& event : m_history->events) {
        const auto timeNs = static_cast<double>(event.timeNs);
        qsizetype at = std::min(std::ranges::lower_bound(line.x, timeNs) - line.x.begin(), line.x.size() - 1);
        if (qIsNaN(line.y[at])) --at;
        plot.points.push_back({.at = {timeNs, line.y[at]},
                               .colour = event.kind == "requested" ? theme.muted : theme.trouble,
                               .pixels = 11,
                               .toolTip = withQuotes(event.message)});
    }
    if (!plot.points.empty()) plot.note = "A dot is a capture; click it to open it.";
    m_chart->display(std::move(plot), keepsView);
}

} // namespace ks
