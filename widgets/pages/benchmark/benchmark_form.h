#pragma once

#include "model/workload/workload.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QSpinBox;
class QTreeWidget;
class QTreeWidgetItem;

namespace ks {

/// What to benchmark, and how. It only collects choices.
class BenchmarkForm : public QWidget {
    Q_OBJECT
public:
    struct Choices {
        std::vector<std::string> kernels, shapes, lists;
        std::map<std::string, std::set<std::string>> leftOut; ///< By kernel: unticked configs, as Params::key().
        bool race = true, warmCache = false, refine = false, samplesStalls = false, useCachedWinners = false;
        std::optional<double> budgetSeconds;
    };

    /// `machine` chooses where the engine runs.
    explicit BenchmarkForm(QWidget* machine);
    /// Ticks that kernel and no other.
    void chooseKernel(const QString& id, bool race);

    /// Adds it to the list if it is new, and selects it. `name` is a built-in's name or a path.
    void chooseWorkload(const QString& name);
    QString workloadName() const;

    void setDevices(const QStringList& names, int chosen);
    int deviceIndex() const;

    /// Null when it could not be read.
    void setWorkload(std::shared_ptr<const Workload> workload, const DeviceLimits& limits);
    bool chooseList(const QString& name);

    Choices choices() const;

signals:
    void workloadChanged();
    void deviceChanged();
    void browseRequested();
    void templateRequested();

private:
    void fillTree();
    void fillConfigs(QTreeWidgetItem* item) const;
    std::vector<std::string> chosenLists() const;

    std::shared_ptr<const Workload> m_loaded;
    DeviceLimits m_limits;
    QComboBox *m_workload, *m_device, *m_list, *m_method;
    QTreeWidget* m_tree;
    QCheckBox *m_warm, *m_refine, *m_stalls, *m_cached;
    QSpinBox* m_budget;
};

} // namespace ks
