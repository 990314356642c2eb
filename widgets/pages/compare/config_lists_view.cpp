#include "widgets/pages/compare/config_lists_view.h"

#include "model/analysis/runs/parameter_space.h"
#include "model/analysis/runs/run_table.h"
#include "model/qt/strings.h"
#include "model/report/tables/run_tables.h"
#include "widgets/charts/plots.h"
#include "widgets/common/controls.h"
#include "widgets/common/theme.h"
#include "widgets/tables/data_table.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QPlainTextEdit>
#include <QPushButton>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

namespace ks {

struct ConfigListsView::Result {
    std::shared_ptr<const Comparison> comparison;
    ConfigMatrix matrix;
    std::vector<ListStanding> lists;
    SmallestList smallest;
    std::vector<const ConfigMatrix::Entry*> losers;
};

namespace {

constexpr std::size_t kMostMapped = 200, kMostShapes = 60;

HeatMapPlot heatMapOf(const ConfigMatrix& matrix, const std::vector<std::string>& varying) {
    HeatMapPlot plot{.weakest = "Twice the best time", .strongest = "The best"};
    for (const std::string& shape : matrix.shapes | std::views::take(kMostShapes))
        plot.columns << qs(printable(elided(shape, 26)));
    for (const ConfigMatrix::Entry& entry : matrix.configs | std::views::take(kMostMapped)) {
        plot.rows << qs(printable(elided(fmt::format("{}{}  ({})", entry.isEverWrong ? "✕ " : "",
                                                     labelledName(*entry.config, varying), joined(entry.lists, ", ")),
                                         64)));
        for (int shape = 0; shape < plot.columns.size(); ++shape) {
            const ConfigMatrix::Cell& cell = entry.on(shape);
            HeatMapPlot::Tile& tile = plot.tiles.emplace_back(HeatMapPlot::Tile{
                .text = cell.failure.empty() ? "–" : "✕ " + qs(printable(cell.failure)), .isMarked = cell.isTied});
            if (cell.slowdown) {
                tile.strength = strengthOfSlowdown(*cell.slowdown);
                tile.text = *cell.slowdown == 1 ? "best"
                            : cell.isTied       ? "tie"
                                                : qs(fmt::format("{:.2f}×", *cell.slowdown));
            }
            if (cell.slowdown && cell.isUnclear) tile.text += "?";
            tile.toolTip =
                fmt::format("{}\n{}: {}{}{}", entry.config->name, matrix.shapes[shape], tile.text.toStdString(),
                            cell.isUnclear ? "\nThe runs cannot be told apart on this shape." : "",
                            entry.isEverWrong ? "\nIts output is wrong on some shape." : "");
        }
    }
    return plot;
}

} // namespace

ConfigListsView::ConfigListsView()
    : m_kernel(makeComboBox("Kernel of the lists")), m_heatMapKernel(makeComboBox("Kernel of the heat map")),
      m_percent(named(new QDoubleSpinBox, "Within percent")),
      m_summary(named(makeLabel({}, TextRole::Heading), "Smallest list size")),
      m_heatMapCaption(makeLabel({}, TextRole::Muted, true)), m_lists(new DataTable("Config lists")),
      m_losers(new DataTable("Configs that never win")), m_python(named(new QPlainTextEdit, "Smallest list")),
      m_heatMap(new PlotView("Config heat map")),
      m_heatMapPanel(widgetOf(columnOf({rowOf({m_heatMapKernel, {m_heatMapCaption, 1}}), {m_heatMap, 1}}, 4))) {
    m_lists->columns().setOptional({"Wins"});
    m_percent->setDecimals(1);
    m_percent->setValue(2);
    m_percent->setSuffix("%");
    m_python->setReadOnly(true);
    m_python->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_python->setFont(fontOf(TextRole::Code));
    QPushButton* copy =
        makeButton("Copy as Python", [this] { QApplication::clipboard()->setText(m_python->toPlainText()); });
    QWidget* smallest = widgetOf(columnOf(
        {rowOf({m_summary, m_percent, makeLabel("of the best on every shape", TextRole::Heading), Stretch(), copy}),
         m_python}));
    setLayout(columnOf({rowOf({m_kernel, Stretch()}),
                        {splitOf("Config lists", Qt::Vertical, {{m_lists, 2}, {smallest, 3}, {m_losers, 3}}), 1}},
                       4));
    for (QComboBox* box : {m_kernel, m_heatMapKernel}) {
        connect(box, &QComboBox::activated, this, [this](int index) {
            m_kernel->setCurrentIndex(index);
            m_heatMapKernel->setCurrentIndex(index);
            refresh();
        });
    }
    connect(m_percent, &QDoubleSpinBox::valueChanged, this, &ConfigListsView::refresh);
}

void ConfigListsView::display(std::shared_ptr<const Comparison> comparison) {
    m_comparison = std::move(comparison);
    const QVariant earlier = m_kernel->currentData();
    for (QComboBox* box : {m_kernel, m_heatMapKernel}) {
        box->clear();
        std::set<std::string_view> seen;
        for (const Comparison::Row& row : m_comparison->rows) {
            if (seen.insert(row.kernel).second) box->addItem(qs(printable(elided(row.kernel, 50))), qs(row.kernel));
        }
        box->setCurrentIndex(std::max(0, box->findData(earlier)));
        box->setVisible(box->count() > 1);
    }
    refresh();
}

void ConfigListsView::refresh() {
    if (!m_comparison) return;
    m_building.start(
        [comparison = m_comparison, kernel = m_kernel->currentData().toString().toStdString(),
         percent = m_percent->value()](const Progress&) {
            auto result = std::make_shared<Result>(Result{comparison, configMatrix(*comparison, kernel)});
            result->lists = standingsOfLists(result->matrix);
            result->smallest = smallestList(result->matrix, percent);
            for (const ConfigMatrix::Entry& entry : result->matrix.configs) {
                if (entry.wins == 0) result->losers.push_back(&entry);
            }
            return std::shared_ptr<const Result>(std::move(result));
        },
        std::bind_front(&ConfigListsView::showResult, this));
}

void ConfigListsView::showResult(const std::shared_ptr<const Result>& result) {
    using Loser = const ConfigMatrix::Entry*;
    const ConfigMatrix& matrix = result->matrix;
    m_lists->setContent({.rows = {sharedMember(result, &Result::lists), listColumns()}});
    m_losers->setContent(
        {.rows = {sharedMember(result, &Result::losers),
                  std::vector<Column<Loser>>{
                      {{"Configs that never win", "config"}, [](Loser entry) { return entry->config->name; }},
                      {{"List", "lists"}, [](Loser entry) { return joined(entry->lists, ", "); }},
                      {{"vs best", "mean_slowdown", Format::Ratio, "The geometric mean over the shapes where it ran"},
                       [](Loser entry) {
                           return std::ranges::any_of(entry->cells,
                                                      [](const auto& cell) { return cell.slowdown.has_value(); })
                                      ? Cell(entry->meanSlowdown)
                                      : Cell();
                       }}}}});
    m_summary->setText(qs(fmt::format("{}{} of {} can stay within", result->smallest.isProven ? "" : "At most ",
                                      result->smallest.configs.size(), counted(matrix.configs.size(), "config"))));
    m_python->setPlainText(qs(result->smallest.python()));
    if (matrix.configs.empty()) return m_heatMap->display("This kernel has no configs.");

    Case mapped;
    for (const ConfigMatrix::Entry& entry : matrix.configs | std::views::take(kMostMapped))
        mapped.configs.push_back({.params = entry.config->params});
    const std::vector<std::string> varying = varyingParameters(mapped);
    m_heatMapCaption->setText(qs(printable(
        fmt::format("Each config's time over its shape's best. Ties are outlined, and ? marks a shape on which the "
                    "runs cannot be told apart.{}",
                    matrix.configs.size() > kMostMapped ? fmt::format(" The best {} are shown.", kMostMapped) : ""))));
    m_heatMap->display(heatMapOf(matrix, varying));
    m_heatMap->onClicked = [this, result](std::size_t tile) {
        const std::size_t shapes = std::min(kMostShapes, result->matrix.shapes.size());
        if (result->comparison == m_comparison)
            onConfigClicked(result->matrix.rows[tile % shapes],
                            identityOf(*result->matrix.configs[tile / shapes].config));
    };
}

} // namespace ks
