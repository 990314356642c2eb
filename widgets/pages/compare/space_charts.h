#pragma once

#include "widgets/charts/parallel_coordinates.h"

#include <QTabWidget>

class QComboBox;

namespace ks {

class PlotView;

/// What a case's parameters do to its time, among the configs that the brushes keep.
class SpaceCharts : public QTabWidget {
public:
    SpaceCharts();

    void display(std::shared_ptr<const ParameterSpace> space);
    void showPoints(ParallelCoordinates::Points points);

    std::function<void(std::uint32_t point)> onPointClicked;

private:
    void refresh();
    void drawMap();
    void drawBestByValue();
    void drawImportance();

    std::shared_ptr<const ParameterSpace> m_space;
    ParallelCoordinates::Points m_points;
    std::vector<std::size_t> m_axes;                     ///< Of parameters; the one that matters most is first.
    std::vector<std::optional<std::uint32_t>> m_plotted; ///< The point behind each tile or bar in view.
    PlotView *m_map, *m_values, *m_importance;
    QComboBox *m_across, *m_down;
};

} // namespace ks
