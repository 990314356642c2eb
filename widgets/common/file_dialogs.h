#pragma once

#include "model/io/file_format.h"

// File dialogs that return at once and call back, so that jobs and the window carry on behind them.

#include <QStringList>

#include <functional>

class QWidget;

namespace ks {

/// Where the files may be. With Any, the user can also type HOST:PATH.
enum class Machines : std::uint8_t { This, Any };

void askForFiles(QWidget* parent, const QString& title, const QString& filter,
                 const std::function<void(const QStringList&)>& chosen, Machines machines = Machines::This);
void askForDirectory(QWidget* parent, const QString& title, const std::function<void(const QString&)>& chosen);
/// The suggested name's ending is the kind of file.
void askWhereToSave(QWidget* parent, const QString& title, const QString& suggestedName,
                    const std::function<void(const QString&)>& chosen);

/// "Traces (*.json *.csv *.gz *.zst)", from the formats that are known.
QString fileFilter(const QString& title, std::initializer_list<FileKind> kinds);

} // namespace ks
