#pragma once

#include "model/report/palette.h"

#include <QColor>
#include <QFont>
#include <QPalette>
#include <QString>
#include <vector>

class QPainter;

namespace ks {

inline QColor colourOf(std::uint32_t rgb) { return QColor::fromRgb(0xFF000000 | rgb); }

/// `share` of 256 parts of `top` over `bottom`.
inline QRgb blend(QRgb bottom, QRgb top, unsigned share) {
    const unsigned outer = ((top & 0xFF00FF) * share + (bottom & 0xFF00FF) * (256 - share)) >> 8 & 0xFF00FF;
    return 0xFF000000 | outer | (((top & 0xFF00) * share + (bottom & 0xFF00) * (256 - share)) >> 8 & 0xFF00);
}

/// The palette in use, as Qt's colours.
struct Theme {
    /// A colour that follows the theme.
    using Role = QColor Theme::*;

    bool isDark = false;
    QColor window, base, raised, line, text, muted, accent, selection, good, warning, trouble;

    const QColor& of(Grade grade) const {
        return grade == Grade::Good ? good : grade == Grade::Warning ? warning : grade == Grade::Bad ? trouble : muted;
    }
    /// From next to nothing at 0 to the full colour at 1. Every heat map has this scale.
    QColor ramp(double strength, Role hue = &Theme::accent) const;

    static const Theme& current();
    /// Sets the application's style, fonts and palette. Widgets hear of it as a palette change.
    static void apply(bool dark);
};

/// Title is the verdict's size, and Label and Code the smallest; Muted and Strong have the body's.
enum class TextRole { Body, Muted, Strong, Heading, Title, Label, Code };
QFont fontOf(TextRole role);
/// A role of Qt's palette that nothing else here uses.
constexpr QPalette::ColorRole kGoodText = QPalette::LinkVisited;

// Spacing, in pixels.
constexpr int kGap = 8, kPageMargin = 14, kCardPadding = 12, kCardRadius = 9, kControlRadius = 6, kControlHeight = 28;

/// Dark or white, whichever reads on `fill`.
inline QColor labelColourOn(const QColor& fill) {
    return colourOf(isBright(fill.rgb()) ? kDarkPalette.background : kLightPalette.panel);
}

inline QColor translucent(QColor colour, int alpha) {
    colour.setAlpha(alpha);
    return colour;
}

/// A smooth rounded box. A transparent outline is none.
void drawRounded(QPainter& painter, QRectF box, double radius, const QColor& fill,
                 const QColor& outline = Qt::transparent);

/// Rich text: a swatch and a name for each.
QString colourKey(const std::vector<std::pair<QString, QColor>>& entries);

/// For telling runs and owners apart: after a grey, Okabe and Ito's colour-blind-safe set.
QColor seriesColour(std::size_t index);

} // namespace ks
