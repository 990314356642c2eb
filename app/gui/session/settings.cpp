#include "app/gui/session/settings.h"

#include "widgets/common/settings_file.h"

#include <QFileInfo>
#include <QJsonDocument>
#include <QJsonObject>

namespace ks::settings {
namespace {

constexpr qsizetype kMostRecentFiles = 12;

} // namespace

QStringList recentFiles() { return settings_file::value("recentFiles").toStringList(); }

QStringList recentVerdicts() {
    const QJsonObject byPath = QJsonDocument::fromJson(settings_file::value("verdicts").toString().toUtf8()).object();
    QStringList verdicts;
    for (const QString& path : recentFiles()) verdicts << byPath[path].toString();
    return verdicts;
}

void addRecentFile(const QString& path, const QString& verdict) {
    const QString absolute = QFileInfo(path).absoluteFilePath();
    QStringList paths = recentFiles();
    const QStringList verdicts = recentVerdicts();
    QJsonObject byPath;
    for (qsizetype index = 0; index < std::min({paths.size(), verdicts.size(), kMostRecentFiles}); ++index)
        byPath[paths[index]] = verdicts[index];
    byPath[absolute] = verdict;
    paths.removeAll(absolute);
    paths.prepend(absolute);

    settings_file::put("recentFiles", paths.mid(0, kMostRecentFiles));
    settings_file::put("verdicts", QString(QJsonDocument(byPath).toJson(QJsonDocument::Compact)));
}

void clearRecentFiles() {
    for (const char* key : {"recentFiles", "verdicts"}) settings_file::put(key, {});
}

QString theme() { return settings_file::value("theme").toString(); }
void setTheme(const QString& name) { settings_file::put("theme", name); }

} // namespace ks::settings
