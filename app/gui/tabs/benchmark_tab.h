#pragma once

#include "app/gui/engine/benchmark_job.h"
#include "app/gui/tabs/document_tab.h"
#include "model/interpretation/attachments.h"

class QProgressBar;
class QPushButton;
class QStackedWidget;

namespace ks {

class Banner;
class BenchmarkForm;
class ElidedLabel;
class EmptyState;
class MachineChooser;
class RunView;

/// The Benchmark page: a form, the engine that it starts, and the run that results.
class BenchmarkTab : public DocumentTab {
    Q_OBJECT
public:
    BenchmarkTab();

    QString title() const override;
    QStringList files() const override;
    ReportMaker report() const override;
    QStringList otherInputs() const override;
    bool hasPage(Page page) const override { return page == Page::Benchmark; }
    Page page() const override { return Page::Benchmark; }
    void save() override;

    void chooseWorkload(const QString& name);
    void showRun(std::shared_ptr<const Run> run);

    /// For the command line: runs as soon as the workload is read, with this config list if one is named.
    void runWhenReady(const QString& list, const QString& savePath);

    /// For a trace's row: times all of one kernel's configs in full, or races them.
    void runKernel(const QString& workload, const QString& kernel, bool tunes);
    bool hasOpened(const QString& workload) const;

    /// The exported workloads that it has opened, and its runs that can be told in a trace.
    const Attachments& attachments() const { return m_attachments; }

    /// Null until a run has ended or been opened.
    std::shared_ptr<const Run> run() const { return m_job.isRunning() ? nullptr : m_run; }

signals:
    /// It is about to measure another, and this one should stay in view.
    void runDisplaced(const std::shared_ptr<const ks::Run>& saved);
    void profiled(const QString& tracePath);
    void saved(const std::shared_ptr<const ks::Run>& unsaved, const std::shared_ptr<const ks::Run>& run);

private:
    struct Target {
        Path file;
        std::shared_ptr<const Workload> workload;
        std::size_t device = 0;
        bool needsGpu = false; ///< An exported workload is read without one, to be linked to traces.
    };
    enum class Extra { None, Profile, Counters };

    void showForm(bool isShown);
    void findDevices();
    void loadTarget(bool mayChangeDevice);
    void setTarget(Target target);
    void writeTemplate();
    void start(Extra extra = Extra::None);
    void keep(std::shared_ptr<const Run> run);
    void update(const std::shared_ptr<const RunTable>& table, const BenchmarkStatus& status);
    void finish(const BenchmarkJob::Finished& finished);
    void display(const std::shared_ptr<const RunTable>& table);
    void saveTo(const QString& path);
    void updateButtons();

    MachineChooser* m_machine;
    BenchmarkForm* m_form;
    Banner* m_notice;
    EmptyState* m_empty;
    RunView* m_view;
    QStackedWidget* m_results;
    QPushButton *m_start, *m_profile, *m_counters, *m_cancel, *m_save, *m_compare;
    QWidget *m_controls = nullptr, *m_prepare = nullptr;
    QProgressBar* m_progress;
    ElidedLabel* m_status;

    DeviceList m_devices;
    Target m_target;
    std::shared_ptr<const Run> m_run;
    QString m_growingPath; ///< Of the run that is being measured.
    Attachments m_attachments;
    std::function<void()> m_whenReady;
    QString m_automaticSavePath;
    Job m_finding, m_loading, m_tabulating, m_saving;
    BenchmarkJob m_job;
};

} // namespace ks
