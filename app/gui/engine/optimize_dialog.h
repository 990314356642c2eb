#pragma once

#include "model/qt/job.h"

#include <QDialog>

class QLabel;
class QLineEdit;
class QProgressBar;
class QSpinBox;

namespace ks {

class Banner;
class DataTable;
class ProgramOutput;
struct Optimization;

/// Runs `optimize` on a command, and shows what it gained.
class OptimizeDialog : public QDialog {
    Q_OBJECT
public:
    explicit OptimizeDialog(QWidget* parent);

    /// Fills the form for the program of a recording. Nothing runs until the user says so.
    void suggest(const QString& command, const QString& directory);
    void showResult(const Optimization& result);
    /// Stops a running search first.
    void reject() override;

signals:
    void resultRequested(const QString& directory);

private:
    void start();
    void stop();
    void finish(const QString& message);
    void setRunning(bool running);

    QLineEdit *m_command, *m_directory, *m_results;
    QSpinBox* m_budget;
    QWidget *m_form = nullptr, *m_status = nullptr, *m_result = nullptr;
    QLabel *m_activity, *m_verdict, *m_details;
    QProgressBar* m_progress;
    ProgramOutput* m_output;
    DataTable* m_gains;
    Banner* m_message;
    QPushButton *m_start, *m_stop, *m_open = nullptr;
    QString m_resultDirectory;
    std::stop_source m_stopping;
    Job m_job{Job::Priority::Normal};
};

} // namespace ks
