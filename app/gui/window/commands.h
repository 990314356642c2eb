#pragma once

#include <QStringList>

#include <functional>
#include <vector>

class QWidget;

namespace ks {

class MainWindow;

/// Something that the user could do right now.
struct Command {
    QString text; ///< "File: Open…", "Kernels: Save table as CSV…".
    QString keys;
    std::function<void()> run; ///< Does nothing if what it was of has gone.
};

/// The menus, the buttons, tabs and choices of the page in view, its exports, and the tabs, files and samples.
std::vector<Command> availableCommands(MainWindow& window);

/// The tables and charts in view that have actions.
std::vector<QWidget*> exportingWidgets(const MainWindow& window);

} // namespace ks
