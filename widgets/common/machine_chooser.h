#pragma once

#include <QComboBox>

namespace ks {

/// Launchers, such as `ssh host`.
QStringList savedMachines();

/// This machine, or a saved launcher such as `ssh host`. It also adds and forgets them.
class MachineChooser : public QComboBox {
    Q_OBJECT
public:
    MachineChooser();

    /// Empty for this machine.
    std::string launcher() const { return m_chosen.toStdString(); }
    void choose(const QString& launcher);
    void showPopup() override;

signals:
    void launcherChanged();

private:
    void fill();
    void askForLauncher();

    QString m_chosen;
};

} // namespace ks
