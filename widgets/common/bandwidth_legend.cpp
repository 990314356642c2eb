#include "widgets/common/bandwidth_legend.h"

#include "widgets/common/controls.h"
#include "widgets/common/theme.h"

#include <QPainter>

namespace ks {

constexpr int kGradientWidth = 70;
constexpr int kSwatch = 11;
constexpr int kGap = 4;

BandwidthLegend::BandwidthLegend() { named(this, "Bandwidth legend"); }

void BandwidthLegend::setScale(BandwidthScale scale, const QString& brightest) {
    m_brightest = brightest;
    m_scale = scale;
    updateGeometry();
    update();
}

std::vector<BandwidthLegend::Key> BandwidthLegend::keys() const {
    const Key unknown{kUnknownRgb, {}, "unknown"};
    if (m_scale == BandwidthScale::PercentOfPeak) return {{std::nullopt, "0", m_brightest}, unknown};
    return {{kTroubleRgb, {}, "> 12 µs, < 650 GB/s"}, {kPassRgb, {}, "passes"}, unknown};
}

int BandwidthLegend::widthOf(const Key& key) const {
    return fontMetrics().horizontalAdvance(key.before + key.after) + (key.rgb ? kSwatch : kGradientWidth) + 4 * kGap;
}

QSize BandwidthLegend::sizeHint() const {
    int width = 0;
    for (const Key& key : keys()) width += widthOf(key);
    return {width, fontMetrics().height()};
}

void BandwidthLegend::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setPen(Theme::current().muted);
    int left = 0;
    for (const Key& key : keys()) {
        const QRect swatch(left + fontMetrics().horizontalAdvance(key.before) + kGap, (height() - kSwatch) / 2,
                           key.rgb ? kSwatch : kGradientWidth, kSwatch);
        for (int x = 0; x < swatch.width(); ++x) {
            painter.fillRect(swatch.left() + x, swatch.top(), 1, kSwatch,
                             colourOf(key.rgb.value_or(viridis(x / (swatch.width() - 1.0)))));
        }
        painter.drawText(QRect(left, 0, width(), height()), Qt::AlignVCenter, key.before);
        painter.drawText(QRect(swatch.right() + kGap, 0, width(), height()), Qt::AlignVCenter, key.after);
        left += widthOf(key);
    }
}

} // namespace ks
