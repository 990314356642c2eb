#pragma once

#include "model/qt/job.h"

#include <QDialog>

class QCheckBox;
class QDoubleSpinBox;
class QFormLayout;
class QSpinBox;
class QLineEdit;

namespace ks {

class Banner;
class MachineChooser;
class ProgramOutput;

/// Runs a command under the recorder, here or on another machine, and shows what it prints.
class RecordDialog : public QDialog {
    Q_OBJECT
public:
    explicit RecordDialog(QWidget* parent);

    /// It then runs the command under Nsight Compute with these options, and what it writes is that report.
    void measureOneLaunch(const QString& kernel, std::vector<std::string> ncuOptions, const QString& command);

    /// Interrupts a running program first, and stays until its trace is written.
    void reject() override;

signals:
    void recorded(const QString& trace);

private:
    struct Console;
    void start();
    void interrupt();
    void finish(const QString& message);

    QLineEdit *m_command, *m_directory, *m_trace;
    MachineChooser* m_machine;
    QDoubleSpinBox *m_delay, *m_duration;
    QSpinBox* m_steps = nullptr;
    QCheckBox *m_counters = nullptr, *m_operators = nullptr, *m_stalls = nullptr;
    QFormLayout* m_fields;
    std::vector<std::string> m_ncuOptions;
    QWidget* m_form;
    ProgramOutput* m_output;
    Banner* m_message;
    QPushButton *m_start, *m_stop;
    std::shared_ptr<Console> m_console;
    Job m_job{Job::Priority::Normal};
};

} // namespace ks
