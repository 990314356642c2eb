#include "widgets/common/machine_chooser.h"

#include "widgets/common/controls.h"
#include "widgets/common/settings_file.h"

#include <QInputDialog>

namespace ks {
namespace {

enum MachineEntry { Machine, Add, Forget };
constexpr int kEntryRole = Qt::UserRole + 1;

void saveMachine(const QString& launcher) {
    if (!savedMachines().contains(launcher)) settings_file::put("machines", savedMachines() << launcher);
}

void forgetMachine(const QString& launcher) {
    QStringList launchers = savedMachines();
    launchers.removeAll(launcher);
    settings_file::put("machines", launchers);
}

} // namespace

QStringList savedMachines() { return settings_file::value("machines").toStringList(); }

MachineChooser::MachineChooser() {
    named(this, "Machine");
    setToolTip("Where the GPU is. Another machine needs only the kernelscope command.");
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
    fill();
    connect(this, &QComboBox::activated, this, [this](int index) {
        const int entry = itemData(index, kEntryRole).toInt();
        if (entry == Add) return askForLauncher();
        if (entry == Forget) forgetMachine(m_chosen);
        choose(itemData(index).toString());
    });
}

void MachineChooser::showPopup() {
    fill(); // Another chooser may have changed the list.
    QComboBox::showPopup();
}

void MachineChooser::fill() {
    clear();
    addItem("This machine", QString());
    QStringList launchers = savedMachines();
    if (!m_chosen.isEmpty() && !launchers.contains(m_chosen)) launchers << m_chosen;
    for (const QString& saved : launchers) addItem(saved, saved);
    setCurrentIndex(static_cast<int>(launchers.indexOf(m_chosen)) + 1);
    insertSeparator(count());
    const auto addCommand = [this](const QString& text, MachineEntry entry) {
        addItem(text);
        setItemData(count() - 1, entry, kEntryRole);
    };
    addCommand("Add a machine…", Add);
    if (!m_chosen.isEmpty()) addCommand("Forget this one", Forget);
}

void MachineChooser::choose(const QString& launcher) {
    const bool isNew = std::exchange(m_chosen, launcher) != launcher;
    fill();
    if (isNew) emit launcherChanged();
}

void MachineChooser::askForLauncher() {
    fill();
    auto* dialog = new QInputDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Add a machine");
    dialog->setLabelText("The command that starts a program there, without asking for a password:\n\n"
                         "    ssh gpu-box\n    srun --gpus=1\n    docker exec -i trainer\n\n"
                         "If kernelscope is not on the PATH there, add its full path.");
    connect(dialog, &QInputDialog::textValueSelected, this, [this](const QString& text) {
        if (text.trimmed().isEmpty()) return;
        saveMachine(text.trimmed());
        choose(text.trimmed());
    });
    dialog->open();
}

} // namespace ks
