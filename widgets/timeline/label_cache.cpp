#include "widgets/timeline/label_cache.h"

#include "model/analysis/event_details.h"
#include "model/qt/strings.h"
#include "widgets/common/theme.h"

#include <QPainter>

namespace ks {
namespace {

/// A narrow slice would show nothing else.
QString withoutCommonStart(std::string_view label) {
    for (const std::string_view start : {"aten::", "autograd::engine::evaluate_function: "}) {
        if (label.starts_with(start) && label != start) return qs(label.substr(start.size()));
    }
    return qs(label);
}

} // namespace

void LabelCache::beginFrame(const QFont& font, double pixelRatio) {
    constexpr std::size_t kMostLabels = 2000; // About 50 MB at worst.
    QFont unkerned = font;
    unkerned.setKerning(false); // So that the characters' widths add up.
    if (m_labels.size() > kMostLabels || unkerned != m_font || pixelRatio != m_pixelRatio) {
        m_labels.clear();
        m_font = unkerned;
        m_pixelRatio = pixelRatio;
        m_ellipses = {render("…", false), render("…", true)};
        for (const bool bright : {false, true}) {
            std::vector<Label>& parts = m_countParts[bright ? 1 : 0] = {};
            for (const QString& part : QString("0|1|2|3|4|5|6|7|8|9|,| events").split('|'))
                parts.push_back(render(part, bright));
        }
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

int LabelCache::topIn(QRect area, const Label& label) const {
    return area.top() + (area.height() - qRound(label.image.height() / m_pixelRatio) + 1) / 2;
}

void LabelCache::drawCount(QPainter& painter, std::size_t count, QRect area) const {
    const Theme& theme = Theme::current();
    const std::vector<Label>& parts = m_countParts[theme.isDark ? 0 : 1];
    std::vector<const Label*> shown;
    for (const char c : formatCount(static_cast<std::int64_t>(count))) shown.push_back(&parts[c == ',' ? 10 : c - '0']);
    shown.push_back(&parts.back());
    int width = 0;
    for (const Label* part : shown) width += part->edges.back();
    int x = area.center().x() - width / 2;
    painter.fillRect(x - 4, area.top(), width + 8, area.height(), theme.base);
    for (const Label* part : shown)
        painter.drawImage(std::exchange(x, x + part->edges.back()), topIn(area, *part), part->image);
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
        found = m_labels.emplace(key, render(withoutCommonStart(labelOf(m_trace, event)), onBrightFill)).first;
        m_renderingSeconds += stopwatch.seconds();
    }
    const Label& label = found->second;
    const int top = topIn(area, label);
    if (label.edges.back() <= area.width()) return painter.drawImage(area.left(), top, label.image);
    const Label& ellipsis = m_ellipses[onBrightFill ? 1 : 0];
    const auto end = std::ranges::upper_bound(label.edges, area.width() - ellipsis.edges.back());
    if (end - label.edges.begin() < 2) return;
    painter.drawImage(area.left(), top, label.image, 0, 0, qRound(*(end - 1) * m_pixelRatio), -1);
    painter.drawImage(area.left() + *(end - 1), top, ellipsis.image);
}

} // namespace ks
