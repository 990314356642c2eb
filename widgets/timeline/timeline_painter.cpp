#include "widgets/timeline/timeline_painter.h"

#include "model/qt/strings.h"
#include "widgets/common/theme.h"
#include "widgets/timeline/outlook_painter.h"

#include <QPainter>
#include <QPainterPath>

#include <numeric>

namespace ks {
namespace {

using Row = TrackLayout::Row;

QColor translucent(QColor colour, int alpha) {
    colour.setAlpha(alpha);
    return colour;
}

/// With as many decimals as tell two ticks apart.
QString tickLabel(double offsetNs, double stepNs, double largestNs) {
    const auto [divisor, unit] = timeUnitFor(largestNs);
    return QString("%1 %2")
        .arg(offsetNs / divisor, 0, 'f', std::max(0, static_cast<int>(std::ceil(std::log10(divisor / stepNs) - 1e-9))))
        .arg(unit);
}

class Frame {
public:
    Frame(QPainter& painter, const TimelineScene& scene, LanePainter& lanes)
        : m_painter(painter), m_scene(scene), m_lanes(lanes) {}

    void draw() {
        m_painter.fillRect(0, 0, m_scene.size.width(), m_scene.pinnedArea().top(), m_theme.window);
        drawRows(m_scene.layout.pinnedRows(), m_scene.pinnedArea(), 0);
        drawRows(m_scene.layout.scrollingRows(), m_scene.scrollingArea(), m_scene.scroll);
        m_painter.setClipping(false);
        drawCaption(m_scene.stripArea(), m_trace.gpuEvents.empty() ? "Host activity" : "GPU activity");
        drawCaption(m_scene.rulerArea(), "Time from start");
        if (m_scene.document.meaning().hasSteps()) drawCaption(m_scene.stepArea(), "Steps");
        m_painter.fillRect(m_scene.headerWidth - 1, 0, 1, m_scene.size.height(), m_theme.line);
        m_painter.fillRect(0, m_scene.scrollingArea().top() - 1, m_scene.size.width(), 1,
                           m_scene.layout.pinnedRows().empty() ? m_theme.line : m_theme.muted);
        if (m_scene.dropLineY) m_painter.fillRect(0, *m_scene.dropLineY - 1, m_scene.size.width(), 2, m_theme.accent);

        m_painter.setClipRect(m_scene.headerWidth, 0, m_window.width(), m_scene.size.height());
        drawStrip();
        drawRuler();
        if (m_scene.document.meaning().hasSteps()) drawSteps();
        drawSelectedRange();
        m_painter.setClipRect(m_scene.headerWidth, m_scene.pinnedArea().top(), m_window.width(), m_scene.size.height());
        drawFocus();
    }

private:
    int clampedX(std::int64_t timeNs) const {
        return static_cast<int>(std::clamp(m_window.xOf(timeNs), m_window.left() - 2.0, m_scene.size.width() + 2.0));
    }

    void drawText(QRect area, const QString& text, const QColor& colour, Qt::Alignment alignment = Qt::AlignLeft) {
        m_painter.setPen(colour);
        m_painter.drawText(area, static_cast<int>(alignment | Qt::AlignVCenter),
                           m_painter.fontMetrics().elidedText(text, Qt::ElideMiddle, area.width()));
    }

    void drawCaption(QRect beside, const QString& text) {
        drawText({8, beside.top(), m_scene.headerWidth - 12, beside.height()}, text, m_theme.muted);
    }

    void drawRows(const std::vector<Row>& rows, QRect area, int scroll) {
        m_painter.setClipRect(area);
        const int laneHeight = m_scene.layout.laneHeight();
        for (const Row& row : TrackLayout::rowsBetween(rows, scroll, scroll + area.height())) {
            const int top = m_scene.topOf(row);
            // Lanes paint their own background, and filling twice would be a fifth of the frame.
            const int lanesEnd = m_scene.laneTop(row, row.lanes);
            for (const QRect part : {QRect(0, top, m_scene.headerWidth, row.height), QRect(0, top, area.width(), 2),
                                     QRect(0, lanesEnd, area.width(), top + row.height - lanesEnd)}) {
                m_painter.fillRect(part & area, row.isHeading ? m_theme.window : m_theme.base);
            }
            m_painter.fillRect(0, top + row.height - 1, area.width(), 1, m_theme.line);
            drawHeader(row, std::clamp(area.top(), top, top + std::max(0, row.height - laneHeight - 5)));
            if (row.isHeading) continue;
            if (m_trace.tracks[row.track].kind == TrackKind::Counter)
                m_lanes.drawCounter(m_painter, row.track, top + 2, row.height - 4);
            for (std::size_t lane = std::max(0, area.top() - top - 2) / laneHeight;
                 lane < row.lanes && m_scene.laneTop(row, lane) <= area.bottom(); ++lane) {
                m_lanes.drawLane(m_painter, m_scene.document.zoom().tracks[row.track].lanes[lane],
                                 m_scene.laneTop(row, lane), laneHeight, m_theme.base.rgb());
            }
        }
        const int end = area.top() - scroll + TrackLayout::heightOf(rows);
        m_painter.fillRect(0, end, area.width(), std::max(0, area.bottom() + 1 - end), m_theme.base);
    }

    /// `top` keeps a tall track's name in view while it scrolls.
    void drawHeader(const Row& row, int top) {
        const Track& track = m_trace.tracks[row.track];
        const int height = m_scene.layout.laneHeight() + 2;
        const int indent = row.isHeading ? 6 : 14;
        if (m_scene.layout.canCollapse(row)) {
            const QPointF centre(indent + 4, top + height / 2.0 + 1);
            const bool closed = m_scene.layout.isCollapsed(row);
            const QPointF corners[] = {centre + (closed ? QPointF(-2, -4) : QPointF(-4, -2)),
                                       centre + (closed ? QPointF(-2, 4) : QPointF(4, -2)),
                                       centre + (closed ? QPointF(3, 0) : QPointF(0, 3))};
            drawShape(m_theme.muted, [&] { m_painter.drawConvexPolygon(corners, 3); });
        }
        const bool showsPin = !row.isHeading && (row.isPinned || m_scene.hoveredHeader == &row);
        const QFont regular = m_painter.font();
        QFont font = regular;
        font.setBold(row.isHeading);
        m_painter.setFont(font);
        const std::string name = row.isHeading  ? track.process
                                 : row.isPinned ? track.process + ": " + track.name
                                                : track.name;
        const int right = row.isHeading ? m_scene.size.width() : m_scene.headerWidth - (showsPin ? 20 : 4);
        drawText({indent + 13, top + 1, right - indent - 13, height}, qs(printable(elided(name, 120))), m_theme.text);
        m_painter.setFont(regular);
        if (!showsPin) return;
        const QPointF head = m_scene.pinButton(row).center() - QPointF(0, 2);
        drawShape(row.isPinned ? m_theme.accent : m_theme.muted, [&] {
            m_painter.drawEllipse(head, 3.5, 3.5);
            m_painter.drawRect(QRectF(head.x() - 0.75, head.y(), 1.5, 9));
        });
    }

    void drawShape(const QColor& colour, const std::function<void()>& shape) {
        m_painter.setRenderHint(QPainter::Antialiasing);
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(colour);
        shape();
        m_painter.setRenderHint(QPainter::Antialiasing, false);
    }

    void drawStrip() {
        const QRect area = m_scene.stripArea();
        const std::vector<float>& activity = m_scene.document.zoom().activity;
        m_painter.fillRect(area, m_theme.base);
        const QColor fill(blend(m_theme.base.rgb(), m_theme.muted.rgb(), 130));
        for (int x = 0; x < area.width(); x += 2) {
            const std::size_t first = x * activity.size() / area.width();
            const std::size_t last =
                std::clamp<std::size_t>((x + 2) * activity.size() / area.width(), first + 1, activity.size());
            const float share =
                std::accumulate(&activity[first], activity.data() + last, 0.0F) / static_cast<float>(last - first);
            const int height = static_cast<int>(std::ceil(share * static_cast<float>(area.height() - 4)));
            m_painter.fillRect(area.left() + x, area.bottom() - height, 2, height, fill);
        }
        const auto xOf = [&](std::int64_t timeNs) {
            const double share = static_cast<double>(timeNs - m_trace.extent.beginNs) /
                                 std::max(1.0, static_cast<double>(m_trace.extent.lengthNs()));
            return area.left() + static_cast<int>(std::clamp(share, 0.0, 1.0) * (area.width() - 2));
        };
        const QRect shown(QPoint(xOf(m_window.range().beginNs), area.top()),
                          QPoint(xOf(m_window.range().endNs), area.bottom() - 1));
        m_painter.setPen(m_theme.accent);
        m_painter.setBrush(translucent(m_theme.accent, 36));
        m_painter.drawRect(shown);
    }

    void drawRuler() {
        const QRect area = m_scene.rulerArea();
        const double firstNs = static_cast<double>(m_window.range().beginNs - m_trace.extent.beginNs);
        const double lastNs = static_cast<double>(m_window.range().endNs - m_trace.extent.beginNs);
        const double leastNs = std::max(1.0, 130 * m_window.nsPerPixel());
        const double decade = std::pow(10, std::floor(std::log10(leastNs)));
        const double stepNs = decade * (leastNs <= decade       ? 1
                                        : leastNs <= 2 * decade ? 2
                                        : leastNs <= 5 * decade ? 5
                                                                : 10);
        for (auto tick = static_cast<std::int64_t>(std::max(0.0, firstNs / stepNs));
             static_cast<double>(tick) * stepNs <= lastNs; ++tick) {
            const double offsetNs = static_cast<double>(tick) * stepNs;
            const int x = static_cast<int>(m_window.xOf(m_trace.extent.beginNs + std::llround(offsetNs)));
            const QString label = tickLabel(offsetNs, stepNs, lastNs);
            m_painter.fillRect(x, area.top() + 4, 1, area.height() - 4, m_theme.muted);
            if (x >= area.left() && x + 4 + m_painter.fontMetrics().horizontalAdvance(label) < area.right())
                drawText({x + 4, area.top(), 125, area.height()}, label, m_theme.muted);
        }
    }

    void drawSteps() {
        const QRect area = m_scene.stepArea();
        const std::vector<Step>& steps = m_scene.document.meaning().steps();
        const auto startOf = [](const Step& step) { return step.range.beginNs; };
        auto step = std::ranges::upper_bound(steps, m_window.range().beginNs, {}, startOf);
        if (step != steps.begin()) --step;
        while (step != steps.end() && step->range.beginNs <= m_window.range().endNs) {
            const int left = clampedX(step->range.beginNs);
            const int width = std::max(2, clampedX(step->range.endNs) - left - 1);
            const QRect band(left, area.top(), width, area.height() - 1);
            m_painter.fillRect(band, QColor(blend(m_theme.window.rgb(), m_theme.accent.rgb(),
                                                  (step - steps.begin()) % 2 == 0 ? 40 : 64)));
            if (width > 24)
                m_painter.fillRect(left, area.bottom(), 1, m_scene.size.height(), translucent(m_theme.muted, 90));
            const QString name = qs(printable(step->name));
            const QString full = name + " · " + timeText(step->range.lengthNs());
            if (width > 50)
                drawText(band, m_painter.fontMetrics().horizontalAdvance(full) < width ? full : name, m_theme.text,
                         Qt::AlignHCenter);
            step = std::ranges::lower_bound(step + 1, steps.end(), m_window.timeAt(left + 2), {},
                                            startOf); // At most one to a pixel or two.
        }
    }

    void drawSelectedRange() {
        const auto range = m_scene.selectedRange();
        if (!range) return;
        const QRect ruler = m_scene.rulerArea();
        const int left = clampedX(range->beginNs), right = clampedX(range->endNs);
        const int top = m_scene.pinnedArea().top();
        m_painter.fillRect(0, top, left, m_scene.size.height(), translucent(m_theme.window, 140));
        m_painter.fillRect(right, top, m_scene.size.width(), m_scene.size.height(), translucent(m_theme.window, 140));
        for (const int x : {left, right}) m_painter.fillRect(x, ruler.top(), 1, m_scene.size.height(), m_theme.accent);
        if (right < ruler.left() || left > ruler.right()) return;
        const QString length = timeText(range->lengthNs());
        const int width = std::max(right - left, m_painter.fontMetrics().horizontalAdvance(length) + 12);
        const QRect label(std::min((left + right - width) / 2, ruler.right() + 2 - width), ruler.top() + 1, width + 1,
                          ruler.height() - 1);
        m_painter.fillRect(label, m_theme.accent);
        drawText(label, length, labelColourOn(m_theme.accent), Qt::AlignHCenter);
    }

    void drawFocus() {
        const EventId focused = m_scene.document.focus().event;
        if (const auto area = focused != kNoEvent ? m_scene.areaOf(focused) : std::nullopt) {
            m_painter.setPen(QPen(m_theme.text, 2));
            m_painter.setBrush(Qt::NoBrush);
            m_painter.drawRect(*area);
        }
        for (const Flow& arrow : m_scene.arrows) {
            const auto from = m_scene.areaOf(arrow.from), to = m_scene.areaOf(arrow.to);
            if (!from || !to) continue;
            const QPointF tip(to->left(), to->center().y());
            const QPointF start(std::clamp(tip.x() - 14, from->left(), from->right()), from->center().y());
            if (std::max(start.x(), tip.x()) < m_window.left() || std::min(start.x(), tip.x()) > m_scene.size.width())
                continue;
            const double bend = std::clamp(std::abs(tip.x() - start.x()) / 2, 16.0, 120.0);
            QPainterPath path(start);
            path.cubicTo(start + QPointF(bend, 0), tip - QPointF(bend, 0), tip);
            const QPointF head[] = {tip, tip + QPointF(-7, -4), tip + QPointF(-7, 4)};
            drawShape(m_theme.text, [&] {
                m_painter.strokePath(path, QPen(m_theme.text, 1));
                m_painter.drawEllipse(start, 2, 2);
                m_painter.drawConvexPolygon(head, 3);
            });
        }
    }

    QPainter& m_painter;
    const TimelineScene& m_scene;
    LanePainter& m_lanes;
    const Theme& m_theme = Theme::current();
    const Trace& m_trace = m_scene.document.trace();
    const TimeWindow& m_window = m_scene.window;
};

} // namespace

void paintTimeline(QPainter& painter, const TimelineScene& scene, LanePainter& lanes) {
    Frame(painter, scene, lanes).draw();
    paintOutlook(painter, scene);
}

} // namespace ks
