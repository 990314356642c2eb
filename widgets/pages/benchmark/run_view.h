#pragma once

#include "model/analysis/runs/run_table.h"
#include "model/qt/table_model.h"

#include <QWidget>

class QMenu;

class QLabel;

namespace ks {

class Banner;
class CaseCharts;
class DataTable;
class ElidedLabel;

/// A run's cases and configs, with charts of the selected case. It can be given a newer run many times a second.
class RunView : public QWidget {
public:
    RunView();

    void display(const std::shared_ptr<const RunTable>& table);

    /// Forgets the selection, so that the charts follow the case being timed.
    void startAfresh();

private:
    const ConfigRow& rowAt(RowRef row) const;
    void showCharts();
    void addCopyActions(QMenu& menu) const;

    std::shared_ptr<const RunTable> m_shown;
    QLabel* m_conditions;
    ElidedLabel* m_whole;
    Banner* m_warnings;
    DataTable* m_table;
    CaseCharts* m_charts;
};

} // namespace ks
