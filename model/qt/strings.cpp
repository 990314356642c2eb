#include "model/qt/strings.h"

#include "model/cache/remote_copies.h"

#include <QList>

#include <utility>

namespace ks {

QString originOf(const QString& path) {
    const auto place = RemotePlace::ofCopy(path.toStdString());
    return place ? qs(place->name()) : path;
}

QString plainToolTip(std::string_view text) {
    constexpr qsizetype kLineLength = 100;
    if (text.empty()) return {};
    QString html;
    const QString shown = qs(printable(elided(text, 2500), "\n"));
    for (QStringView line : QStringView(shown).split('\n')) {
        while (line.size() > kLineLength) {
            const qsizetype space = line.lastIndexOf(' ', kLineLength);
            const qsizetype length = space > kLineLength / 2 ? space + 1 : kLineLength;
            html += line.first(length).toString().toHtmlEscaped() + '\n';
            line = line.sliced(length);
        }
        html += line.toString().toHtmlEscaped() + '\n';
    }
    return "<p style='white-space:pre'>" + html.trimmed() + "</p>";
}

} // namespace ks
