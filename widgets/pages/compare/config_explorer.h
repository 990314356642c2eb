#pragma once

#include "model/qt/job.h"
#include "widgets/charts/parallel_coordinates.h"

class QComboBox;
class QLabel;

namespace ks {

class DataTable;
class DuelView;
class ElidedLabel;
class SpaceCharts;
class XyView;

/// One case's configs from every run. Brushing the axes filters the table, and the charts follow the table.
class ConfigExplorer : public QWidget {
public:
    ConfigExplorer();
    void display(std::shared_ptr<const Comparison> comparison);
    /// Selects that config too, if `identity` is one's.
    void showCase(std::size_t row, const std::string& identity = {});

    DuelView& duelView() { return *m_duel; }

protected:
    void changeEvent(QEvent* event) override;

private:
    void showKey();
    void showSpace(const std::shared_ptr<const ParameterSpace>& space, const std::string& identity);
    void showPoints(const ParallelCoordinates::Points& points);
    void showSelection();
    void showDistributions();
    void showDuel();
    std::optional<std::uint32_t> selectedPoint() const;

    std::shared_ptr<const Comparison> m_comparison;
    std::shared_ptr<const ParameterSpace> m_space;
    ParallelCoordinates::Points m_points;
    QComboBox* m_case;
    QLabel* m_count;
    ParallelCoordinates* m_coordinates;
    DataTable* m_table;
    XyView* m_distributions;
    SpaceCharts* m_charts;
    DuelView* m_duel;
    ElidedLabel* m_about;
    QLabel* m_key;
    std::vector<bool> m_lacksSamples; ///< By run, so that a brush need not look at each of its configs.
    Job m_building, m_explaining;
};

} // namespace ks
