#include "app/gui/engine/watch_dialog.h"

#include "app/gui/engine/command_field.h"
#include "model/qt/strings.h"
#include "profiler/watch/watch_link.h"
#include "widgets/common/controls.h"
#include "widgets/common/machine_chooser.h"
#include "widgets/common/messages.h"

#include <QCheckBox>
#include <QDateTime>
#include <QDir>
#include <QFormLayout>
#include <QLineEdit>

namespace ks {

WatchDialog::WatchDialog(QWidget* parent)
    : QDialog(parent), m_watch(named(new QLineEdit, "Directory of the watch")),
      m_command(makeCommandField("Command to watch", "python train.py")),
      m_directory(named(new QLineEdit, "Run it in")), m_machine(new MachineChooser),
      m_graphKernels(named(new QCheckBox("Each kernel inside a CUDA graph, which slows the graph"), "Graph kernels")),
      m_message(named(new Banner(Banner::Kind::Warning), "Watch message")) {
    setWindowTitle("Watch a long run");
    m_directory->setPlaceholderText("The current directory; over ssh, the home directory");
    m_watch->setPlaceholderText("A new directory, or that of the watch to join");
    QPushButton* start = makeButton("Start the watch", [this] { join(true); });
    start->setDefault(true);

    auto* fields = new QFormLayout;
    fields->addRow("Command", m_command);
    fields->addRow("Machine", m_machine);
    fields->addRow("Run it in", m_directory);
    fields->addRow("Keep it in", m_watch);
    fields->addRow("Also trace", m_graphKernels);
    m_form = widgetOf(columnOf(
        {fields,
         makeLabel("The program runs on when you close the window. What it prints goes to a file beside the watch's "
                   "directory, with .log after that name. Joining needs no command.",
                   TextRole::Muted, true),
         m_message, Stretch(), rowOf({Stretch(), start, makeButton("Join the watch", [this] { join(false); })})}));
    setLayout(columnOf({m_form}, 12));
    resize(90 * fontMetrics().averageCharWidth(), 19 * fontMetrics().height());
    m_job.onFailure = [this](const QString& message) {
        m_form->setEnabled(true);
        m_message->setMessage(message);
    };
}

void WatchDialog::join(bool starts) {
    const std::string launcher = m_machine->launcher();
    QString place = m_watch->text();
    if (place.isEmpty() && !starts) return m_message->setMessage("Say which directory the watch keeps its steps in.");
    if (place.isEmpty()) place = QDateTime::currentDateTime().toString("'watch-'yyyyMMdd-HHmmss");
    if (!m_directory->text().isEmpty()) place = QDir(m_directory->text()).filePath(place);
    if (launcher.empty()) place = QDir(place).absolutePath();
    m_message->setMessage({});
    m_form->setEnabled(false);
    m_job.start(
        [=, tracesGraphNodes = m_graphKernels->isChecked(), line = m_command->text().toStdString(),
         workingDirectory = m_directory->text().toStdString()](const Progress& progress) {
            WatchLink link(Launcher::parse(launcher), place.toStdString(), progress.stop);
            if (starts) link.start(splitWords(line), workingDirectory, tracesGraphNodes);
            return link.news({INT64_MAX});
        },
        [this, place, launcher](const WatchNews& /*news*/) {
            m_form->setEnabled(true);
            accept();
            emit joined(place, launcher);
        });
}

} // namespace ks
