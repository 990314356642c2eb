#include "widgets/pages/compare/config_explorer.h"

#include "model/qt/strings.h"
#include "model/report/runs/space_words.h"
#include "model/report/tables/run_tables.h"
#include "widgets/charts/xy_plot.h"
#include "widgets/common/controls.h"
#include "widgets/common/theme.h"
#include "widgets/pages/compare/duel_view.h"
#include "widgets/pages/compare/space_charts.h"
#include "widgets/tables/data_table.h"

#include <QComboBox>
#include <QEvent>
#include <QPushButton>

#include <algorithm>
#include <utility>

namespace ks {
namespace {

/// The share of the samples at or under each time. Unlike histograms, several of these can be read on one plot.
XyPlot::Line cumulativeLine(const Config& config, const QString& name, const QColor& colour) {
    std::vector<double> samplesUs = config.samplesUs;
    std::ranges::sort(samplesUs);
    XyPlot::Line line{.name = name, .colour = colour, .x = {samplesUs.front() * 1e3}, .y = {0}, .isStepped = true};
    for (const double us : samplesUs) {
        line.y << 100 * static_cast<double>(line.x.size()) / static_cast<double>(samplesUs.size());
        line.x << us * 1e3;
    }
    return line;
}

} // namespace

ConfigExplorer::ConfigExplorer()
    : m_case(makeComboBox("Case")), m_count(named(makeLabel({}, TextRole::Muted), "Configs kept")),
      m_coordinates(new ParallelCoordinates), m_table(new DataTable("Configs")),
      m_distributions(new XyView("Sample distributions")), m_charts(new SpaceCharts), m_duel(new DuelView),
      m_about(named(new ElidedLabel(TextRole::Strong), "About the case")), m_key(makeLabel({}, TextRole::Label)) {
    m_case->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_case->setMinimumContentsLength(36);
    m_charts->addTab(m_duel, "Why it wins");
    m_charts->addTab(m_distributions, "Samples");
    m_key->setTextFormat(Qt::RichText);
    showKey();
    QPushButton* clear = makeButton("Clear the ranges", [this] {
        if (m_space) m_coordinates->clearBrushes();
    });
    QWidget* lines = widgetOf(columnOf({rowOf({m_key, Stretch(), m_count}), {m_coordinates, 1}}));
    QWidget* details = splitOf("Config details", Qt::Horizontal, {{m_table, 6}, {m_charts, 5}});
    setLayout(columnOf(
        {rowOf({m_case, {m_about, 1}, clear}), {splitOf("Configs", Qt::Vertical, {{lines, 4}, {details, 5}}), 1}}, 4));
    m_charts->onPointClicked = [this](std::uint32_t point) {
        m_table->selectRow(false, point);
        showSelection();
    };
    m_coordinates->onBrushed = std::bind_front(&ConfigExplorer::showPoints, this);
    connect(m_case, &QComboBox::activated, this, [this](int row) { showCase(row); });
    connect(m_table, &DataTable::rowSelected, this, &ConfigExplorer::showSelection);
}

void ConfigExplorer::showKey() {
    const Theme& theme = Theme::current();
    m_key->setText(colourKey({{"The best (thick), and those within 2% or within noise", theme.good},
                              {"Fast", theme.accent},
                              {"Twice the best time or more", theme.ramp(0.12)}}));
}

void ConfigExplorer::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) showKey();
    QWidget::changeEvent(event);
}

void ConfigExplorer::display(std::shared_ptr<const Comparison> comparison) {
    m_comparison = std::move(comparison);
    const int earlier = std::max(0, m_case->currentIndex());
    QStringList titles;
    for (const Comparison::Row& row : m_comparison->rows) titles << qs(printable(elided(row.title(), 80)));
    m_case->clear();
    m_case->addItems(titles);
    m_case->setVisible(titles.size() > 1);
    if (!titles.isEmpty()) showCase(earlier < titles.size() ? earlier : 0);
}

void ConfigExplorer::showCase(std::size_t row, const std::string& identity) {
    m_case->setCurrentIndex(static_cast<int>(row));
    m_building.start(
        [comparison = m_comparison, row](const Progress&) {
            return std::make_shared<const ParameterSpace>(parameterSpace(comparison, row));
        },
        [this, identity](const std::shared_ptr<const ParameterSpace>& space) { showSpace(space, identity); });
}

void ConfigExplorer::showSpace(const std::shared_ptr<const ParameterSpace>& space, const std::string& identity) {
    m_table->selectRow(false, std::nullopt);
    Job::discard(std::exchange(m_space, space));
    m_lacksSamples.assign(space->comparison->runs.size(), true);
    for (const ParameterSpace::Point& point : space->points) {
        if (m_lacksSamples[point.run] && !point.config->samplesUs.empty()) m_lacksSamples[point.run] = false;
    }
    m_about->setLine(qs(describeSpace(*space)));
    m_charts->display(space);
    m_coordinates->display(space);
    if (!identity.empty()) {
        const auto found = std::ranges::find(
            space->points, identity, [](const ParameterSpace::Point& point) { return identityOf(*point.config); });
        m_table->selectRow(false, found - space->points.begin());
        showSelection();
    }
}

void ConfigExplorer::showPoints(const ParallelCoordinates::Points& points) {
    m_points = points;
    m_charts->showPoints(points);
    m_count->setText(qs(fmt::format("{} of {}; drag along an axis to filter", formatCount(std::ssize(*points)),
                                    counted(m_space->points.size(), "config"))));
    m_table->setContent({.rows = pointTable(m_space, points),
                         .owner = points,
                         .style =
                             [space = m_space, points](RowRef row, const Heading& heading) {
                                 const ParameterSpace::Point& point = space->points[(*points)[row.index]];
                                 CellStyle style{.trouble = heading.key == "status" && !point.config->ok()};
                                 style.strong = point.isNearBest;
                                 if (heading.key == "run") style.swatchRgb = seriesColour(point.run).rgb() & 0xFFFFFF;
                                 return style;
                             },
                         .identity = [points](RowRef row) { return (*points)[row.index]; }});
    showSelection();
}

std::optional<std::uint32_t> ConfigExplorer::selectedPoint() const {
    const auto row = m_table->selectedRow();
    const bool isCurrent = row && m_table->tableModel().content().owner == m_points; // A large table is sorted first.
    return isCurrent ? std::optional((*m_points)[row->index]) : std::nullopt;
}

void ConfigExplorer::showSelection() {
    showDistributions();
    showDuel();
}

/// A selected config stands beside the winner of its own run, since another may be of other code or another GPU.
void ConfigExplorer::showDuel() {
    const std::optional<std::uint32_t> selected = selectedPoint(), shown = selected ? selected : m_space->winner;
    if (!shown) {
        m_explaining.cancel();
        return m_duel->display(std::nullopt);
    }
    const ParameterSpace::Point point = m_space->points[*shown];
    const std::vector<std::string>& labels = m_space->comparison->labels;
    m_explaining.start(
        [space = m_space, point, isWinner = shown == m_space->winner](const Progress&) {
            return duelIn(*point.benchCase, *point.ranking, isWinner ? nullptr : point.config);
        },
        [this, space = m_space, run = labels.size() > 1 ? labels[point.run] : ""](const std::optional<Duel>& duel) {
            m_duel->display(duel, run);
        });
}

void ConfigExplorer::showDistributions() {
    const auto selected = selectedPoint();
    m_coordinates->highlight(selected);
    XyPlot plot{.x = {"Time", Format::Time, false, false}, .y = {"% of samples"}};
    std::vector<bool> isDone = m_lacksSamples;
    for (const std::uint32_t index : *m_points) {
        const ParameterSpace::Point& point = m_space->points[index];
        if (isDone[point.run] || point.config->samplesUs.empty()) continue;
        isDone[point.run] = true;
        plot.lines.push_back(
            cumulativeLine(*point.config, qs(printable(elided(m_space->comparison->labels[point.run], 16))) + "'s best",
                           seriesColour(point.run)));
    }
    if (selected && !m_space->points[*selected].config->samplesUs.empty())
        plot.lines.emplace_back(cumulativeLine(*m_space->points[*selected].config, "Selected", Theme::current().text))
            .isDashed = true;
    if (plot.lines.empty()) plot.message = "These runs kept no samples.";
    m_distributions->display(std::move(plot));
}

} // namespace ks
