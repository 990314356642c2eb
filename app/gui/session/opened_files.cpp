#include "app/gui/session/opened_files.h"

#include "model/documents/tuning_loader.h"
#include "model/io/registry.h"
#include "model/io/watch_files.h"
#include "model/io/workloads/workload_reader.h"
#include "model/qt/strings.h"
#include "widgets/common/controls.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/machine_chooser.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QDir>
#include <QFormLayout>
#include <QLineEdit>

namespace ks {
namespace {

void openDialog(QWidget* parent, const QString& title, QLayout* content, const std::function<void()>& accepted) {
    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(title);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    dialog->setLayout(columnOf({content, buttons}, 12));
    dialog->setMinimumWidth(80 * dialog->fontMetrics().averageCharWidth());
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(dialog, &QDialog::accepted, parent, accepted);
    dialog->open();
}

} // namespace

void OpenedFiles::add(const QString& given, const ImportChoices& choices) try {
    const bool exists = QFileInfo::exists(given);
    const QString name = exists ? QDir(given).absolutePath() : given;
    const std::string path = name.toStdString();
    if (isWatchDirectory(path)) return watches.append(name);
    if (isOptimizeDirectory(path)) return tunings.append(name);
    const bool isBuiltIn = !exists && std::ranges::count(builtInWorkloads(), path) > 0;
    switch (isBuiltIn ? FileKind::Workload : kindOf(path)) {
    case FileKind::Foreign:
    case FileKind::Trace: traces << name; break;
    case FileKind::Workload: workloads << name; break;
    case FileKind::Snapshot: snapshots << name; break;
    case FileKind::Job: jobs << name; break;
    case FileKind::RunDirectory:
    case FileKind::Run: runs.push_back(std::make_shared<const Run>(importRun(path, choices))); break;
    }
} catch (const Ambiguity& ambiguity) {
    questions.push_back({given, choices, ambiguity});
} catch (const Error& error) {
    errors << error.what();
}

void askAbout(QWidget* parent, const OpenedFiles::Question& question,
              const std::function<void(const ImportChoices&)>& answered) {
    QComboBox* answers = makeComboBox("Answer");
    for (const std::string& answer : question.ambiguity.answers) answers->addItem(qs(printable(answer)));
    QLabel* asked = makeLabel(qs(question.ambiguity.question), TextRole::Body, true);
    openDialog(parent, QFileInfo(question.path).fileName(), columnOf({asked, answers}), [=] {
        ImportChoices choices = question.answered;
        choices.*question.ambiguity.choice = question.ambiguity.answers.at(answers->currentIndex());
        answered(choices);
    });
}

void askForRoles(QWidget* parent, const Run& run, const std::function<void(const ImportChoices&)>& answered) {
    auto* form = new QFormLayout;
    form->addRow(makeLabel("The fastest value of a parameter is chosen. Each value of a shape is compared on its own.",
                           TextRole::Body, true));
    std::vector<std::pair<std::string, const QComboBox*>> columns;
    for (const std::string& title : run.guessedParameters) {
        QComboBox* role =
            makeComboBox("Role of " + qs(title), QStringList(std::begin(kColumnRoles), std::end(kColumnRoles)));
        role->setCurrentIndex(static_cast<int>(ColumnRole::Parameter));
        form->addRow(makeLabel(qs(printable(elided(title, 60)))), role);
        columns.emplace_back(title, role);
    }
    openDialog(parent, "The columns of " + QFileInfo(qs(run.source)).fileName(), form, [=] {
        ImportChoices choices;
        for (const auto& [title, role] : columns) choices.roles[title] = static_cast<ColumnRole>(role->currentIndex());
        answered(choices);
    });
}

void askForRemoteFile(QWidget* parent, const std::function<void(const std::string&, const QString&)>& chosen) {
    auto* machine = new MachineChooser;
    auto* path = named(new QLineEdit, "Path there");
    path->setPlaceholderText("runs/trace.json.zst, or gpu1:runs/trace.json.zst");
    auto* form = new QFormLayout;
    form->addRow(makeLabel("Choose a machine, or write HOST:PATH for ssh. That machine needs the kernelscope command. "
                           "The file is kept here, and fetched again only if it changes.",
                           TextRole::Muted, true));
    form->addRow("Machine", machine);
    form->addRow("File or directory", path);
    openDialog(parent, "Open from another machine", form, [=] {
        if (!path->text().trimmed().isEmpty()) chosen(machine->launcher(), path->text().trimmed());
    });
    path->setFocus();
}

void askForTwoTraces(QWidget* parent, const QStringList& candidates,
                     const std::function<void(const QString&, const QString&)>& chosen) {
    auto* form = new QFormLayout;
    const auto addField = [&](const QString& name, int preferred) {
        QComboBox* field = makeComboBox(name, candidates);
        field->setEditable(true);
        field->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        field->setCurrentIndex(preferred < candidates.size() ? preferred : -1);
        form->addRow(name, rowOf({{field, 1}, makeButton("Choose…", [field] {
                                      askForFiles(
                                          field, "Choose a trace", fileFilter("Traces", {FileKind::Trace}),
                                          [field](const QStringList& paths) { field->setEditText(paths[0]); },
                                          Machines::Any);
                                  })}));
        return field;
    };
    const QComboBox* before = addField("Before", 0);
    const QComboBox* after = addField("After", 1);
    openDialog(parent, "Diff two traces", form, [=] { chosen(before->currentText(), after->currentText()); });
}

} // namespace ks
