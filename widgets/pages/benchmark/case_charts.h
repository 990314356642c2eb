#pragma once

#include "model/analysis/runs/run_table.h"

#include <QTabWidget>

class QComboBox;
class QLabel;

namespace ks {

class FactSheet;
class PlotView;

/// One case's configs: ranked, over two parameters, against their resources, and one of them in full.
class CaseCharts : public QTabWidget {
public:
    CaseCharts();

    void display(std::shared_ptr<const RunTable> table, std::size_t caseIndex, std::optional<std::size_t> config);

    std::size_t caseIndex() const { return m_case; }

    std::function<void(std::size_t config)> onConfigClicked;

private:
    void refresh();
    void showRanking(std::span<const ConfigRow> rows);
    void showHeatMap(std::span<const ConfigRow> rows);
    void showResources(std::span<const ConfigRow> rows);
    void showFacts(std::span<const ConfigRow> rows);

    std::shared_ptr<const RunTable> m_table;
    std::size_t m_case = 0;
    std::optional<std::size_t> m_config;
    std::vector<std::string> m_varying;
    std::vector<std::optional<std::size_t>> m_plotted; ///< The config behind each item of the chart in view.
    QLabel* m_title;

    PlotView *m_ranking, *m_heatMap, *m_resources;
    FactSheet* m_facts;
    QComboBox *m_across, *m_down, *m_resource;
};

} // namespace ks
