#include "app/gui/session/settings.h"

#include "widgets/common/settings_file.h"

#include <QFileInfo>

namespace ks::settings {
namespace {

constexpr qsizetype kMostRecentFiles = 12;

} // namespace

QStringList recentFiles() { return SettingsFile().value("recentFiles").toStringList(); }

void addRecentFile(const QString& path) {
    const QString absolute = QFileInfo(path).absoluteFilePath();
    QStringList paths = recentFiles();
    paths.removeAll(absolute);
    paths.prepend(absolute);
    SettingsFile().put("recentFiles", paths.mid(0, kMostRecentFiles));
}

void clearRecentFiles() { SettingsFile().remove("recentFiles"); }

QStringList machines() { return SettingsFile().value("machines").toStringList(); }

void addMachine(const QString& launcher) {
    if (!machines().contains(launcher)) SettingsFile().put("machines", machines() << launcher);
}

void forgetMachine(const QString& launcher) {
    QStringList launchers = machines();
    launchers.removeAll(launcher);
    SettingsFile().put("machines", launchers);
}

QString theme() { return SettingsFile().value("theme").toString(); }
void setTheme(const QString& name) { SettingsFile().put("theme", name); }

} // namespace ks::settings
