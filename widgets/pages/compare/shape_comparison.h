#pragma once

#include "model/analysis/runs/comparison.h"

#include <QWidget>

class QLabel;
class QMenu;
class QPushButton;

namespace ks {

class DataTable;
class PlotView;

/// The runs' winners, shape by shape, with each verdict and its reason.
class ShapeComparison : public QWidget {
public:
    ShapeComparison();
    void display(const std::shared_ptr<const Comparison>& comparison);

    std::function<void(std::size_t row)> onSelected, onActivated;
    /// A kernel's name or a case's title, and the one that it is to be paired with.
    std::function<void(const std::string&, const std::string&)> onPaired;

private:
    void explain(std::size_t row);
    void offerPartners(QMenu& menu) const;

    std::shared_ptr<const Comparison> m_comparison;
    DataTable* m_table;
    QLabel* m_reason;
    QPushButton* m_pair;
    PlotView* m_chart;
};

} // namespace ks
