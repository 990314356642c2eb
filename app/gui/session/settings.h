#pragma once

#include <QStringList>

/// What the window remembers between runs, in ~/.config/kernelscope/window.ini.
namespace ks::settings {

QStringList recentFiles();
/// What each of those said when it was last opened; empty for one that has no verdict.
QStringList recentVerdicts();
void addRecentFile(const QString& path, const QString& verdict = {});
void clearRecentFiles();

/// "light", "dark", or empty to follow the system.
QString theme();
void setTheme(const QString& name);

} // namespace ks::settings
