#include "widgets/timeline/label_cache.h"

#include "model/analysis/event_details.h"
#include "model/qt/strings.h"
#include "widgets/common/theme.h"

#include <QPainter>

namespace ks {

void LabelCache::beginFrame(const QFont& font, double pixelRatio) {
    constexpr std::size_t kMostLabels = 2000; // About 50 MB at worst.
    QFont unkerned = font;
    unkerned.setKerning(false); // So that the characters' widths add up.
    if (m_labels.size() > kMostLabels || unkerned != m_font || pixelRatio != m_pixelRatio) {
        m_labels.clear();
        m_font = unkerned;
        m_pixelRatio = pixelRatio;
        m_ellipses = {render("…", false), render("…", true)};
    }
    m_renderingSeconds = 0;
    m_isBehind = false;
}

LabelCache::Label LabelCache::render(const QString& text, bool onBrightFill) const {
    const QFontMetricsF metrics(m_font);
    Label label;
    double x = 0;
    for (const QChar character : text) label.edges.push_back(qRound(x += metrics.horizontalAdvance(character)));
    label.image = QImage(QSizeF((x + 2) * m_pixelRatio, (metrics.height() + 1) * m_pixelRatio).toSize(),
                         QImage::Format_ARGB32_Premultiplied);
    label.image.setDevicePixelRatio(m_pixelRatio);
    label.image.fill(Qt::transparent);
    QPainter painter(&label.image);
    painter.setFont(m_font);
    painter.setPen(labelColourOn(onBrightFill ? Qt::white : Qt::black));
    painter.drawText(QPointF(0, metrics.ascent()), text);
    return label;
}

void LabelCache::draw(QPainter& painter, EventId event, QRect area, bool onBrightFill) {
    constexpr double kRenderingSecondsPerFrame = 0.002;
    const std::uint64_t key = std::uint64_t{m_trace.events.name[event]} << 2 |
                              (isGpuWork(m_trace.events.role[event]) ? 2 : 0) | (onBrightFill ? 1 : 0);
    auto found = m_labels.find(key);
    if (found == m_labels.end()) {
        m_isBehind = m_renderingSeconds > kRenderingSecondsPerFrame;
        if (m_isBehind) return;
        const Stopwatch stopwatch;
        found = m_labels.emplace(key, render(qs(labelOf(m_trace, event)), onBrightFill)).first;
        m_renderingSeconds += stopwatch.seconds();
    }
    const Label& label = found->second;
    const int top = area.top() + (area.height() - qRound(label.image.height() / m_pixelRatio) + 1) / 2;
    if (label.edges.back() <= area.width())
        return painter.drawImage(area.left() + (area.width() - label.edges.back()) / 2, top, label.image);
    const Label& ellipsis = m_ellipses[onBrightFill ? 1 : 0];
    const auto end = std::ranges::upper_bound(label.edges, area.width() - ellipsis.edges.back());
    if (end - label.edges.begin() < 2) return;
    painter.drawImage(area.left(), top, label.image, 0, 0, qRound(*(end - 1) * m_pixelRatio), -1);
    painter.drawImage(area.left() + *(end - 1), top, ellipsis.image);
}

} // namespace ks
