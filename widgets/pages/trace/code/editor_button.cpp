#include "widgets/pages/trace/code/editor_button.h"

#include "model/core/error.h"
#include "model/core/system/subprocess.h"
#include "model/core/text/text.h"
#include "model/qt/strings.h"
#include "widgets/common/controls.h"
#include "widgets/common/settings_file.h"

#include <QAction>
#include <QInputDialog>
#include <QProcess>

namespace ks {
namespace {

constexpr const char* kEditorKey = "editor";
constexpr const char* kUsualEditors[] = {"code --goto {file}:{line}", "pycharm --line {line} {file}",
                                         "subl {file}:{line}", "kate --line {line} {file}", "gedit +{line} {file}"};

QString storedEditor() { return settings_file::value(kEditorKey).toString(); }

QString installedEditor() {
    for (const char* command : kUsualEditors) {
        if (findProgram(splitWords(command).front())) return command;
    }
    return {};
}

} // namespace

EditorButton::EditorButton() {
    named(this, "Open in the editor");
    setText("Open in the editor");
    setToolTip("Right-click to choose another editor.");
    setContextMenuPolicy(Qt::ActionsContextMenu);
    addAction("Choose another editor…", this, &EditorButton::askForCommand);
    connect(this, &QPushButton::clicked, this, [this] { storedEditor().isEmpty() ? askForCommand() : openPlace(); });
}

void EditorButton::setPlace(const QString& file, int line) {
    m_file = file;
    m_line = line;
    setVisible(!file.isEmpty());
}

void EditorButton::askForCommand() {
    auto* dialog = new QInputDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Choose an editor");
    dialog->setLabelText("The command that opens a file at a line, such as:\n\n"
                         "    code --goto {file}:{line}\n    xterm -e vim +{line} {file}");
    dialog->setTextValue(storedEditor().isEmpty() ? installedEditor() : storedEditor());
    connect(dialog, &QInputDialog::textValueSelected, this, [this](const QString& text) {
        if (text.trimmed().isEmpty()) return;
        settings_file::put(kEditorKey, text.trimmed());
        openPlace();
    });
    dialog->open();
}

void EditorButton::openPlace() try {
    const QString command = storedEditor();
    QStringList words;
    for (const std::string& word :
         splitWords((command.contains("{file}") ? command : command + " {file}").toStdString()))
        words << qs(word).replace("{line}", QString::number(m_line)).replace("{file}", m_file);
    const QString program = words.takeFirst();
    if (program.contains(m_file) || !QProcess::startDetached(program, words))
        throw Error("The editor `{}` could not be started. Right-click the button to choose another.",
                    command.toStdString());
} catch (const Error& error) {
    onFailure(error.what());
}

} // namespace ks
