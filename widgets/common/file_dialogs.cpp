#include "widgets/common/file_dialogs.h"

#include "model/io/registry.h"

#include <QFileDialog>

namespace ks {

void askForFiles(QWidget* parent, const QString& title, const QString& filter,
                 const std::function<void(const QStringList&)>& chosen) {
    auto* dialog = new QFileDialog(parent, title, {}, filter + ";;All files (*)");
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
