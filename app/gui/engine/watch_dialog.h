#pragma once

#include "model/qt/job.h"

#include <QDialog>

class QCheckBox;
class QLineEdit;

namespace ks {

class Banner;
class MachineChooser;

/// Starts a watch, or joins one, here or on another machine.
class WatchDialog : public QDialog {
    Q_OBJECT
public:
    explicit WatchDialog(QWidget* parent);

signals:
    void joined(const QString& directory, const std::string& launcher);

private:
    void join(bool starts);

    QLineEdit *m_watch, *m_command, *m_directory;
    MachineChooser* m_machine;
    QCheckBox* m_graphKernels;
    Banner* m_message;
    QWidget* m_form;
    Job m_job{Job::Priority::Normal};
};

} // namespace ks
