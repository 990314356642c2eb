#include "widgets/common/colour_legend.h"

#include "widgets/common/controls.h"

#include <QPainter>

namespace ks {
namespace {

constexpr int kRampWidth = 90, kSwatch = 9, kSpace = 5;

} // namespace

ColourLegend::ColourLegend() { named(this, "Colour legend")->setFont(fontOf(TextRole::Label)); }

void ColourLegend::showGrades(BandwidthScale scale) {
    if (scale == BandwidthScale::InductorRule)
        return setKeys({{&Theme::trouble, "Over 12 µs and under 650 GB/s"}, {&Theme::good, "Passes"}});
    setKeys({{&Theme::good, QString("From %1%").arg(kGoodPercent)},
             {&Theme::warning, QString("From %1%").arg(kPoorPercent)},
             {&Theme::trouble, "Less"},
             {&Theme::muted, "Does not limit it"}});
}

void ColourLegend::showRamp(const QString& weakest, const QString& strongest, Theme::Role hue) {
    setKeys({{hue, strongest, weakest}});
}

void ColourLegend::setKeys(std::vector<Key> keys) {
    m_keys = std::move(keys);
    updateGeometry();
    update();
}

int ColourLegend::widthOf(const Key& key) const {
    return fontMetrics().horizontalAdvance(key.before + key.after) + (key.before.isEmpty() ? kSwatch : kRampWidth) +
           3 * kSpace;
}

QSize ColourLegend::sizeHint() const {
    int width = 0;
    for (const Key& key : m_keys) width += widthOf(key);
    return {width, fontMetrics().height()};
}

void ColourLegend::paintEvent(QPaintEvent* /*event*/) {
    const Theme& theme = Theme::current();
    QPainter painter(this);
    painter.setPen(theme.muted);
    int left = 0;
    for (const Key& key : m_keys) {
        const bool isRamp = !key.before.isEmpty();
        const QRect swatch(left + fontMetrics().horizontalAdvance(key.before) + kSpace, (height() - kSwatch) / 2,
                           isRamp ? kRampWidth : kSwatch, kSwatch);
        QLinearGradient ramp(swatch.topLeft(), swatch.topRight());
        ramp.setStops({{0, theme.ramp(0, key.colour)}, {1, theme.ramp(1, key.colour)}});
        if (isRamp)
            painter.fillRect(swatch, ramp);
        else
            drawRounded(painter, swatch, 2, theme.*key.colour);
        painter.drawText(QRect(left, 0, width(), height()), Qt::AlignVCenter, key.before);
        painter.drawText(QRect(swatch.right() + kSpace, 0, width(), height()), Qt::AlignVCenter, key.after);
        left += widthOf(key);
    }
}

} // namespace ks
