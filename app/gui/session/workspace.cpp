#include "app/gui/session/workspace.h"

#include "app/gui/session/unsaved_files.h"
#include "widgets/common/settings_file.h"

#include <QFileInfo>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace ks {
namespace {

constexpr auto kKey = "openDocuments";

} // namespace

Workspace Workspace::recall() {
    Workspace workspace;
    for (const auto& entry : QJsonDocument::fromJson(remembered::value(kKey).toString().toUtf8()).array()) {
        const QJsonObject stored = entry.toObject();
        QStringList files = stored["files"].toVariant().toStringList();
        // Discarded since, or a run that ended before it measured anything.
        files.removeIf([](const QString& file) { return unsaved::holds(file) && !QFileInfo::exists(file); });
        const qsizetype page = pageTitles().indexOf(stored["page"].toString());
        if (!files.isEmpty() && page > 0)
            workspace.documents.push_back(
                {files, static_cast<Page>(page), stored["current"].toBool(), stored["choices"].toObject()});
    }
    return workspace;
}

void Workspace::remember() const {
    QJsonArray stored;
    for (const Document& document : documents) {
        stored << QJsonObject{{"files", QJsonArray::fromStringList(document.files)},
                              {"page", pageTitles().at(static_cast<int>(document.page))},
                              {"current", document.isCurrent},
                              {"choices", document.choices}};
    }
    remembered::put(kKey, QString(QJsonDocument(stored).toJson(QJsonDocument::Compact)));
}

} // namespace ks
