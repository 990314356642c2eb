#pragma once

#include "model/analysis/runs/config_lists.h"
#include "model/qt/job.h"

#include <QWidget>

class QComboBox;
class QDoubleSpinBox;
class QLabel;
class QPlainTextEdit;

namespace ks {

class DataTable;
class PlotView;

/// One kernel's configs against its shapes: the heat map, how each list fares, and the smallest list that would do.
class ConfigListsView : public QWidget {
public:
    ConfigListsView();
    void display(std::shared_ptr<const Comparison> comparison);
    /// The heat map is shown apart from the rest, and follows the same choice of kernel.
    QWidget* heatMap() const { return m_heatMapPanel; }
    /// With a row of the comparison, and a config's identity.
    std::function<void(std::size_t, const std::string&)> onConfigClicked;

private:
    struct Result;
    void refresh();
    void showResult(const std::shared_ptr<const Result>& result);

    std::shared_ptr<const Comparison> m_comparison;
    QComboBox *m_kernel, *m_heatMapKernel;
    QDoubleSpinBox* m_percent;
    QLabel *m_summary, *m_heatMapCaption;
    DataTable *m_lists, *m_losers;
    QPlainTextEdit* m_python;
    PlotView* m_heatMap;
    QWidget* m_heatMapPanel;
    Job m_building;
};

} // namespace ks
