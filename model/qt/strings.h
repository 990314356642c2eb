#pragma once

#include "model/core/text/text.h"
#include "model/core/text/units.h"

#include <QString>

namespace ks {

inline QString qs(std::string_view text) { return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size())); }

inline QString timeText(double ns) { return qs(formatTime(ns)); }
inline QString timeText(std::int64_t ns) { return timeText(static_cast<double>(ns)); }

/// For an axis whose values reach `ns`: the nanoseconds in its unit, and that unit's name.
inline std::pair<double, const char*> timeUnitFor(double ns) {
    return ns >= 1e9   ? std::pair(1e9, "s")
           : ns >= 1e6 ? std::pair(1e6, "ms")
           : ns >= 1e3 ? std::pair(1e3, "µs")
                       : std::pair(1.0, "ns");
}

/// Text from a file, fit to stand inside HTML.
inline QString escaped(std::string_view text) {
    return qs(printable(text, "\n")).toHtmlEscaped().replace('\n', "<br>");
}

/// A path as it is; or, for the copy of another machine's file, where that came from.
QString originOf(const QString& path);

/// A tooltip that shows `text` as it is, wrapped. Qt would otherwise take anything like a tag for markup.
QString plainToolTip(std::string_view text);

} // namespace ks
