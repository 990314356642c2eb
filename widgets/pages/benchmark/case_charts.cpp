#include "widgets/pages/benchmark/case_charts.h"

#include "model/analysis/runs/parameter_space.h"
#include "model/qt/strings.h"
#include "model/run/config_text.h"
#include "widgets/charts/plots.h"
#include "widgets/common/controls.h"
#include "widgets/common/fact_sheet.h"
#include "widgets/common/theme.h"

#include <QApplication>
#include <QClipboard>

#include <fmt/core.h>

namespace ks {
namespace {

QColor outcomeColour(const ConfigRow& row) {
    if (row.config->baseline) return seriesColour(2);
    if (row.config->chosen && !row.isBest) return seriesColour(4);
    return colourOf(row.isBest                   ? kFasterRgb
                    : row.standing.tiedWithBest  ? 0x8fd3b0
                    : row.config->droppedInRound ? kNeutralRgb
                                                 : kComputeRgb);
}

std::string toolTipOf(const ConfigRow& row) {
    if (!row.standing.medianUs) return fmt::format("{}\n{}: {}", row.label, row.outcome, row.config->message);
    return fmt::format("{}\n{:.3f} µs, {}; {}", row.label, *row.standing.medianUs, row.outcome,
                       counted(row.config->samplesUs.size(), "sample"));
}

QStringList textsOf(const std::vector<Value>& values) {
    QStringList texts;
    for (const Value& value : values) texts << qs(elided(textOf(value), 16));
    return texts;
}

} // namespace

CaseCharts::CaseCharts()
    : m_title(makeLabel({}, TextRole::Strong)), m_ranking(new PlotView("Ranking chart")),
      m_heatMap(new PlotView("Heat map")), m_resources(new PlotView("Resource chart")),
      m_facts(named(new FactSheet, "Config details")), m_across(makeComboBox("Across")), m_down(makeComboBox("Down")),
      m_resource(makeComboBox(
          "Resource", {"Registers for each thread", "Shared memory for each block, kB", "Theoretical occupancy, %"})) {
    named(this, "Case charts");
    setDocumentMode(true);
    auto* heatKey = new ElidedLabel;
    heatKey->setLine("Each tile is its fastest config's time over the best");
    addTab(m_ranking, "Ranking");
    m_title->setFixedHeight(kControlHeight);
    setCornerWidget(m_title);
    addTab(widgetOf(columnOf(
               {rowOf({makeLabel("Across"), m_across, makeLabel("Down"), m_down, {heatKey, 1}}, 3), {m_heatMap, 1}})),
           "Heat map");
    addTab(widgetOf(columnOf({rowOf({makeLabel("Time against"), m_resource,
                                     makeLabel("Green: the best and its ties", TextRole::Muted), Stretch()},
                                    3),
                              {m_resources, 1}})),
           "Resources");
    addTab(m_facts, "Details");
    connect(this, &QTabWidget::currentChanged, this, &CaseCharts::refresh);
    for (QComboBox* box : {m_across, m_down, m_resource})
        connect(box, &QComboBox::currentIndexChanged, this, &CaseCharts::refresh);
    for (PlotView* plot : {m_ranking, m_heatMap, m_resources}) {
        plot->onClicked = [this](std::size_t item) {
            if (item < m_plotted.size() && m_plotted[item]) onConfigClicked(*m_plotted[item]);
        };
    }
}

void CaseCharts::display(std::shared_ptr<const RunTable> table, std::size_t caseIndex,
                         std::optional<std::size_t> config) {
    m_table = std::move(table);
    m_case = caseIndex;
    m_title->setText(qs(printable(elided(caseTitle(m_table->run->cases[caseIndex]), 56))));
    m_config = config;
    if (std::vector<std::string> varying = varyingParameters(m_table->run->cases[caseIndex]); varying != m_varying) {
        m_varying = std::move(varying);
        for (QComboBox* box : {m_across, m_down}) {
            const QSignalBlocker quiet(box);
            box->clear();
            for (const std::string& name : m_varying) box->addItem(qs(name));
            box->setCurrentIndex(box == m_across ? 1 : 0);
        }
    }
    refresh();
}

void CaseCharts::refresh() {
    if (!m_table) return;
    m_plotted.clear();
    constexpr std::array kTabs{&CaseCharts::showRanking, &CaseCharts::showHeatMap, &CaseCharts::showResources,
                               &CaseCharts::showFacts};
    (this->*kTabs.at(currentIndex()))(rowsOfCase(*m_table, m_case));
}

void CaseCharts::showRanking(std::span<const ConfigRow> rows) {
    const bool hasIntervals =
        std::ranges::any_of(rows, [](const ConfigRow& row) { return row.standing.hasInterval(); });
    BarPlot plot{.valueAxis = hasIntervals
                                  ? "Median time, with its 95% interval (between the ticks) and the samples' range"
                                  : "Time"};

    for (const bool baselines : {true, false}) { // A baseline goes first, where a long list cannot push it out of view.
        for (const ConfigRow& row : rows) {
            if (!row.standing.medianUs || row.config->baseline != baselines) continue;
            BarPlot::Bar bar{*row.standing.medianUs * 1e3, outcomeColour(row), timeText(*row.standing.medianUs * 1e3)};
            if (row.outcome != "slower") bar.note += (row.isBest ? "  ★ " : "  ") + qs(row.outcome);
            if (const auto& samples = row.standing.samples) bar.spread = {samples->min * 1e3, samples->max * 1e3};
            if (row.standing.hasInterval())
                bar.interval = {row.standing.samples->low * 1e3, row.standing.samples->high * 1e3};
            plot.rows.push_back({qs(printable(labelledName(*row.config, m_varying))),
                                 {bar},
                                 toolTipOf(row),
                                 m_config == row.configIndex});
            m_plotted.emplace_back(row.configIndex);
        }
    }
    if (plot.rows.empty())
        m_ranking->display("No config of this kernel has been timed.");
    else
        m_ranking->display(std::move(plot));
}

void CaseCharts::showHeatMap(std::span<const ConfigRow> rows) {
    if (m_varying.size() < 2) return m_heatMap->display("A heat map needs two parameters that vary.");
    const ParameterGrid grid = gridOver(rows, m_varying[m_across->currentIndex()], m_varying[m_down->currentIndex()]);
    if (grid.cells.empty() || grid.cells.size() > 2500)
        return m_heatMap->display("These two parameters have no values together, or too many to show.");
    HeatMapPlot plot{textsOf(grid.columns), textsOf(grid.rows), m_across->currentText(), m_down->currentText()};
    for (const ConfigRow* row : grid.cells) {
        HeatMapPlot::Tile& tile = plot.tiles.emplace_back();
        m_plotted.push_back(row != nullptr ? std::optional(row->configIndex) : std::nullopt);
        if (row == nullptr) continue;
        tile = {.text = qs(row->slowdown ? Cell(*row->slowdown).shown(Format::Ratio) : row->outcome),
                .toolTip = toolTipOf(*row),
                .isMarked = row->isBest};
        if (row->isBest) plot.rowInView = (plot.tiles.size() - 1) / plot.columns.size();
        if (row->slowdown) tile.strength = strengthOfSlowdown(*row->slowdown);
    }
    std::tie(plot.weakest, plot.strongest) = std::pair("Twice the best time", "The best");
    m_heatMap->display(std::move(plot));
}

void CaseCharts::showResources(std::span<const ConfigRow> rows) {
    ScatterPlot plot{.xAxis = m_resource->currentText()};
    for (const ConfigRow& row : rows) {
        const Config& config = *row.config;
        const Cell values[] = {config.registers, config.sharedBytes ? Cell(*config.sharedBytes / 1e3) : Cell(),
                               config.occupancyPercent};
        const double* value = values[m_resource->currentIndex()].number();
        if (value == nullptr || !row.standing.medianUs) continue;
        plot.points.push_back({*value, *row.standing.medianUs * 1e3, outcomeColour(row), toolTipOf(row)});
        m_plotted.emplace_back(row.configIndex);
    }
    if (plot.points.empty())
        m_resources->display("Registers, shared memory and occupancy are known only for kernels timed on a GPU.");
    else
        m_resources->display(std::move(plot));
}

void CaseCharts::showFacts(std::span<const ConfigRow> rows) {
    const Case& benchCase = m_table->run->cases[m_case];
    const auto row = m_config ? std::ranges::find(rows, *m_config, &ConfigRow::configIndex) : rows.begin();
    m_facts->begin();
    if (!benchCase.message.empty()) m_facts->addText(benchCase.message);
    if (row != rows.end()) {
        const Config& config = *row->config;
        m_facts->addHeading(fmt::format("{}: {}", config.name, row->outcome));
        if (!config.message.empty()) m_facts->addText(config.message);
        if (const auto& samples = row->standing.samples) {
            m_facts->addFact("Median, mean", fmt::format("{:.3f} µs, {:.3f} µs, of {}", samples->median, samples->mean,
                                                         counted(samples->count, "sample")));
            if (row->standing.hasInterval())
                m_facts->addFact("95% interval of the median",
                                 fmt::format("{:.3f} to {:.3f} µs", samples->low, samples->high));
            m_facts->addFact("Min, 10%, 25%, 75%, 90%, max",
                             fmt::format("{:.3f}, {:.3f}, {:.3f}, {:.3f}, {:.3f}, {:.3f} µs", samples->min,
                                         samples->p10, samples->p25, samples->p75, samples->p90, samples->max));
        }
        m_facts->addFact("Checked against", benchCase.reference);
        if (config.occupancyPercent) m_facts->addFact("Theoretical occupancy", formatPercent(*config.occupancyPercent));
        if (benchCase.clockMhz) m_facts->addFact("Lowest clock seen", fmt::format("{} MHz", *benchCase.clockMhz));
        if (!config.lists.empty()) m_facts->addFact("In the lists", joined(config.lists, ", "));
        for (const ConfigFormat& format : kConfigFormats) {
            const std::string text = format.write(config.params);
            if (!config.params.empty())
                m_facts->addLink(fmt::format("Copy as {}", format.name), text,
                                 [text] { QApplication::clipboard()->setText(qs(text)); });
        }
    }
    m_facts->finish();
}

} // namespace ks
