#include "widgets/common/file_dialogs.h"

#include "model/cache/remote_copies.h"
#include "model/io/registry.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QPushButton>

namespace ks {
namespace {

/// A desktop's own dialog has no field that can be reached, and takes only this machine's files.
class AnyMachineDialog : public QFileDialog {
public:
    AnyMachineDialog(QWidget* parent, const QString& title, const QString& filter)
        : QFileDialog(parent, title, {}, filter), m_name(findChild<QLineEdit*>("fileNameEdit")) {
        if (m_name == nullptr) return;
        m_name->setPlaceholderText("A file here, or HOST:PATH");
        connect(m_name, &QLineEdit::textChanged, this, [this] {
            if (isRemote()) findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Open)->setEnabled(true);
        });
    }

    void accept() override {
        if (!isRemote()) return QFileDialog::accept();
        emit filesSelected({m_name->text()});
        QDialog::accept(); // NOLINT(bugprone-parent-virtual-call): QFileDialog's would look for the file here.
    }

private:
    bool isRemote() const {
        return m_name != nullptr && RemotePlace::named(m_name->text().toStdString()) &&
               !directory().exists(m_name->text());
    }

    QLineEdit* m_name;
};

} // namespace

void askForFiles(QWidget* parent, const QString& title, const QString& filter,
                 const std::function<void(const QStringList&)>& chosen, Machines machines) {
    const QString filters = filter + ";;All files (*)";
    auto* dialog = machines == Machines::Any ? new AnyMachineDialog(parent, title, filters)
                                             : new QFileDialog(parent, title, {}, filters);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::ExistingFiles);
    QObject::connect(dialog, &QFileDialog::filesSelected, parent, chosen);
    dialog->open();
}

void askForDirectory(QWidget* parent, const QString& title, const std::function<void(const QString&)>& chosen) {
    auto* dialog = new QFileDialog(parent, title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::Directory);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, chosen);
    dialog->open();
}

void askWhereToSave(QWidget* parent, const QString& title, const QString& suggestedName,
                    const std::function<void(const QString&)>& chosen) {
    const QString suffix = QFileInfo(suggestedName).suffix();
    auto* dialog = new QFileDialog(parent, title, {}, QString("%1 (*.%2)").arg(suffix.toUpper(), suffix));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(suffix);
    dialog->selectFile(suggestedName);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, chosen);
    dialog->open();
}

QString fileFilter(const QString& title, std::initializer_list<FileKind> kinds) {
    return title + " (" + QString::fromStdString(filePatterns(kinds)) + " *.gz *.zst)";
}

} // namespace ks
