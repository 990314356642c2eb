#pragma once

#include "model/report/bandwidth_colour.h"

#include <QColor>

namespace ks {

struct Theme {
    bool isDark = false;
    QColor window, base, stripe, text, muted, line, accent, selection, trouble, warningFill;

    static const Theme& current();

    /// Sets the application's style and palette. Widgets hear of it as a palette change.
    static void apply(bool dark);
};

inline QColor colourOf(std::uint32_t rgb) { return QColor::fromRgb(0xFF000000 | rgb); }

/// Black or white, whichever reads on `fill`.
inline QColor labelColourOn(const QColor& fill) {
    return isBright(fill.rgb()) ? QColor(0x14, 0x16, 0x1a) : QColor(Qt::white);
}

/// `share` of 256 parts of `top` over `bottom`.
inline QRgb blend(QRgb bottom, QRgb top, unsigned share) {
    const unsigned outer = ((top & 0xFF00FF) * share + (bottom & 0xFF00FF) * (256 - share)) >> 8 & 0xFF00FF;
    return 0xFF000000 | outer | (((top & 0xFF00) * share + (bottom & 0xFF00) * (256 - share)) >> 8 & 0xFF00);
}

/// Rich text: a swatch and a name for each.
QString colourKey(const std::vector<std::pair<QString, QColor>>& entries);

/// For telling runs apart: Okabe and Ito's colour-blind-safe set.
QColor seriesColour(std::size_t index);

} // namespace ks
