#pragma once

#include "model/analysis/comparison.h"
#include "model/qt/job.h"

#include <QStackedWidget>

class QComboBox;
class QLabel;

namespace ks {

class Banner;
class DataTable;
class PlotView;

class ComparePage : public QStackedWidget {
    Q_OBJECT
public:
    ComparePage();

    /// A run with the source of an earlier one replaces it.
    void addRun(std::shared_ptr<const Run> run);
    void removeRun(const Run* run);
    std::size_t runCount() const { return m_runs.size(); }

signals:
    void browseRequested();
    void samplesRequested();
    void detailsRequested(const std::shared_ptr<const ks::Run>& run);

private:
    void refresh();
    void display(const std::shared_ptr<const Comparison>& comparison);
    void showRuns(const std::shared_ptr<const Comparison>& comparison);
    void showChart(const Comparison& comparison);
    std::shared_ptr<const Run> selectedRun() const;

    std::vector<std::shared_ptr<const Run>> m_runs;
    std::size_t m_baseline = 0;
    QComboBox* m_baselineChooser;
    QLabel* m_verdict;
    Banner* m_warnings;
    DataTable* m_runTable;
    DataTable* m_table;
    PlotView* m_chart;
    Job m_comparing;
};

} // namespace ks
