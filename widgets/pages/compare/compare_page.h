#pragma once

#include "model/analysis/runs/comparison.h"
#include "model/qt/job.h"

#include <QStackedWidget>

class QComboBox;
class QLabel;
class QTabWidget;

namespace ks {

class Banner;
class ConfigExplorer;
class ConfigListsView;
class DataTable;
class InsidePair;
class ShapeComparison;
struct ComparisonHeadline;

class ComparePage : public QStackedWidget {
    Q_OBJECT

public:
    ComparePage();
    /// A run with the source of an earlier one replaces it.
    void addRuns(const std::vector<std::shared_ptr<const Run>>& runs);
    void addRun(const std::shared_ptr<const Run>& run) { addRuns({run}); }
    void removeRun(const Run* run);
    const std::vector<std::shared_ptr<const Run>>& runs() const { return m_runs; }
    const CompareOptions& options() const { return m_options; }

signals:
    void runsChanged();
    void browseRequested();
    void samplesRequested();
    void diffRequested();
    void rolesRequested(const std::shared_ptr<const ks::Run>& run);
    void detailsRequested(const std::shared_ptr<const ks::Run>& run);

private:
    QLayout* makeToolbar();
    QWidget* makeRunPanel();
    void refresh();
    void display(const std::shared_ptr<const Comparison>& comparison, const ComparisonHeadline& headline);
    void showRuns(const std::shared_ptr<const Comparison>& comparison);
    std::shared_ptr<const Run> selectedRun() const;

    std::vector<std::shared_ptr<const Run>> m_runs;
    CompareOptions m_options;
    QComboBox* m_baselineChooser;
    QLabel *m_verdict, *m_grounds;
    Banner* m_warnings;
    QWidget *m_roles = nullptr, *m_settings = nullptr;
    DataTable* m_runTable;
    QTabWidget* m_views;
    ShapeComparison* m_shapes;
    ConfigExplorer* m_explorer;
    ConfigListsView* m_lists;
    InsidePair* m_insides;
    bool m_isOneCase = false;
    Job m_comparing;
};

} // namespace ks
