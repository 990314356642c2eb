#pragma once

#include <QStringList>

/// What the window remembers between runs, in ~/.config/kernelscope/window.ini.
namespace ks::settings {

QStringList recentFiles();
void addRecentFile(const QString& path);
void clearRecentFiles();

/// Launchers, such as `ssh host`.
QStringList machines();
void addMachine(const QString& launcher);
void forgetMachine(const QString& launcher);

/// "light", "dark", or empty to follow the system.
QString theme();
void setTheme(const QString& name);

} // namespace ks::settings
