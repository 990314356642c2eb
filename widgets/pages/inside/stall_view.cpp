#include "widgets/pages/inside/stall_view.h"

#include "widgets/common/controls.h"

#include <QPainter>

namespace ks {
namespace {

QColor colourOfWait(std::size_t group) {
    return static_cast<WaitsFor>(group) == WaitsFor::Other ? Theme::current().muted : seriesColour(group + 1);
}

} // namespace

StallView::StallView() { named(this, "Kernel source"); }

void StallView::display(std::vector<Line> lines, std::map<int, SampledLine> samples) {
    constexpr double kLeastShown = 0.03;
    m_samples = std::move(samples);
    m_mostSamples = 1;
    for (const auto& [number, line] : m_samples) m_mostSamples = std::max(m_mostSamples, line.samples);
    for (std::size_t group = 0; group < kWaitGroups; ++group)
        m_isInUse[group] = std::ranges::any_of(
            m_samples, [&](const auto& entry) { return entry.second.waits[group] >= kLeastShown * m_mostSamples; });
    SourceView::display(std::move(lines), 0);
}

void StallView::paintHeading(QPainter& painter, QRect area) const {
    constexpr int kSwatch = 8;
    painter.drawText(QRect(0, 0, kMarginWidth, area.height()), Qt::AlignRight | Qt::AlignVCenter, "Samples");
    int left = kMarginWidth + 2 * kGap;
    for (std::size_t group = 0; group < kWaitGroups; ++group) {
        const int width = painter.fontMetrics().horizontalAdvance(kWaitLabels[group]);
        if (!m_isInUse[group] || left + kSwatch + width + kGap > area.right()) continue;
        drawRounded(painter, QRect(left, area.center().y() - kSwatch / 2, kSwatch, kSwatch), 2, colourOfWait(group));
        painter.setPen(Theme::current().muted);
        painter.drawText(QRect(left + kSwatch + kGap / 2, 0, width + 1, area.height()), Qt::AlignVCenter,
                         kWaitLabels[group]);
        left += kSwatch + width + 2 * kGap;
    }
}

bool StallView::paintMargin(QPainter& painter, QRect area, const Line& line) const {
    constexpr int kFigureWidth = 40, kBarHeight = 9;
    constexpr double kLeastPercent = 0.5;
    const auto found = m_samples.find(line.number);
    if (found == m_samples.end() || found->second.samples == 0) return false;
    const SampledLine& sampled = found->second;
    double left = kGap;
    for (std::size_t group = 0; group < kWaitGroups; ++group) {
        const double width = sampled.waits[group] / m_mostSamples * (area.width() - kFigureWidth - kGap);
        painter.fillRect(QRectF(left, area.center().y() - kBarHeight / 2.0 + 1, width, kBarHeight),
                         colourOfWait(group));
        left += width;
    }
    painter.setPen(Theme::current().text);
    if (sampled.percent >= kLeastPercent)
        painter.drawText(area, Qt::AlignRight | Qt::AlignVCenter, QString("%1%").arg(sampled.percent, 0, 'f', 0));
    return true;
}

} // namespace ks
