#include "widgets/pages/compare/space_charts.h"

#include "model/qt/strings.h"
#include "widgets/charts/plots.h"
#include "widgets/common/controls.h"

#include <algorithm>

namespace ks {
namespace {

QStringList levelNamesOf(const ParameterSpace::Axis& axis) {
    QStringList names;
    for (const std::string& label : axis.labels) names << qs(printable(elided(label, 16)));
    return names;
}

std::string toolTipOfPoint(const ParameterSpace::Point& point) {
    return point.config->name + '\n' +
           (point.slowdown ? formatTime(*point.standing->medianUs * 1e3) : point.config->status);
}

} // namespace

SpaceCharts::SpaceCharts()
    : m_map(new PlotView("Map of two parameters")), m_values(new PlotView("Best time by value")),
      m_importance(new PlotView("Parameter importance")), m_across(makeComboBox("Parameter across")),
      m_down(makeComboBox("Parameter down")) {
    named(this, "Config charts");
    for (QComboBox* box : {m_across, m_down}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        connect(box, &QComboBox::currentIndexChanged, this, &SpaceCharts::refresh);
    }
    addTab(widgetOf(
               columnOf({rowOf({makeLabel("Across"), {m_across, 1}, makeLabel("Down"), {m_down, 1}}, 3), {m_map, 1}})),
           "Map");
    addTab(m_values, "By value");
    addTab(m_importance, "What matters");
    connect(this, &QTabWidget::currentChanged, this, &SpaceCharts::refresh);
    for (PlotView* plot : {m_map, m_values}) {
        plot->onClicked = [this](std::size_t item) {
            if (onPointClicked && item < m_plotted.size() && m_plotted[item]) onPointClicked(*m_plotted[item]);
        };
    }
}

void SpaceCharts::display(std::shared_ptr<const ParameterSpace> space) {
    m_space = std::move(space);
    m_points.reset();
    m_axes = m_space->parametersByImportance();
    QStringList names;
    for (const std::size_t axis : m_axes) names << qs(printable(m_space->axes[axis].name));
    for (QComboBox* box : {m_across, m_down}) {
        const QSignalBlocker quiet(box);
        box->clear();
        box->addItems(names);
        box->setCurrentIndex(box == m_down ? 1 : 0);
    }
    drawImportance();
}

void SpaceCharts::showPoints(ParallelCoordinates::Points points) {
    m_points = std::move(points);
    refresh();
}

void SpaceCharts::refresh() {
    if (!m_points) return;
    if (currentIndex() == 0) drawMap();
    if (currentWidget() == m_values) drawBestByValue();
}

void SpaceCharts::drawMap() {
    m_plotted.clear();
    if (m_axes.size() < 2) return m_map->display("A map needs two parameters that vary.");
    const std::size_t across = m_axes[m_across->currentIndex()], down = m_axes[m_down->currentIndex()];
    HeatMapPlot plot{.columns = levelNamesOf(m_space->axes[across]),
                     .rows = levelNamesOf(m_space->axes[down]),
                     .weakest = "Twice the best time",
                     .strongest = "The best"};
    m_plotted = m_space->fastestByLevels(*m_points, {down, across});
    for (const std::optional<std::uint32_t> index : m_plotted) {
        HeatMapPlot::Tile& tile = plot.tiles.emplace_back();
        if (!index) continue;
        const ParameterSpace::Point& point = m_space->points[*index];
        tile = {.text = point.slowdown ? qs(Cell(*point.slowdown).shown(Format::Ratio)) : "failed",
                .toolTip = "The fastest with these two values:\n" + toolTipOfPoint(point),
                .isMarked = index == m_space->winner};
        if (tile.isMarked) {
            tile.text = "best";
            plot.rowInView = (plot.tiles.size() - 1) / plot.columns.size();
        }
        if (point.config->chosen && !tile.isMarked) tile.text += " in use";
        if (point.slowdown) tile.strength = strengthOfSlowdown(*point.slowdown);
    }
    m_map->display(std::move(plot));
}

void SpaceCharts::drawBestByValue() {
    const Theme& theme = Theme::current();
    m_plotted.clear();
    BarPlot plot{.valueAxis = "The best time with that value"};
    for (const std::size_t index : m_axes) {
        const ParameterSpace::Axis& axis = m_space->axes[index];
        for (const std::optional<std::uint32_t> fastest : m_space->fastestByLevels(*m_points, {index})) {
            if (!fastest || !m_space->points[*fastest].slowdown) continue;
            const ParameterSpace::Point& point = m_space->points[*fastest];
            const double ns = *point.standing->medianUs * 1e3;
            plot.rows.push_back({qs(printable(axis.name + ' ' + axis.labels[axis.levels[*fastest]])),
                                 {{ns, point.isNearBest ? theme.good : theme.accent, timeText(ns)}},
                                 toolTipOfPoint(point)});
            m_plotted.push_back(fastest);
        }
    }
    if (plot.rows.empty())
        m_values->display("No parameter varies among timed configs.");
    else
        m_values->display(std::move(plot));
}

void SpaceCharts::drawImportance() {
    BarPlot plot{.valueAxis = "% of the spread in time that it explains", .valuesAreTimes = false};
    for (const std::size_t index : m_axes) {
        const ParameterSpace::Axis& axis = m_space->axes[index];
        if (!axis.importance) continue;
        plot.rows.push_back(
            {qs(printable(axis.name)),
             {{100 * *axis.importance, seriesColour(1), qs(fmt::format("{:.0f}%", 100 * *axis.importance))}},
             "The share of the variance of log time that this parameter explains alone, over all of the case's "
             "configs. Parameters that vary together share the credit."});
    }
    if (plot.rows.empty())
        m_importance->display("Too few timed configs to tell.");
    else
        m_importance->display(std::move(plot));
}

} // namespace ks
