#include "widgets/timeline/timeline_painter.h"

#include "model/qt/strings.h"
#include "widgets/common/icons.h"
#include "widgets/common/theme.h"
#include "widgets/timeline/outlook_painter.h"
#include "widgets/timeline/track_names.h"

#include <QPainter>
#include <QPainterPath>

namespace ks {
namespace {

using Row = TrackLayout::Row;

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
        m_painter.fillRect(0, 0, m_scene.size.width(), m_scene.pinnedArea().top(), m_theme.base);
        drawRows(m_scene.layout.pinnedRows(), m_scene.pinnedArea(), 0);
        drawRows(m_scene.layout.scrollingRows(), m_scene.scrollingArea(), m_scene.scroll);
        m_painter.setClipping(false);
        drawCaption(m_scene.stripArea(), m_trace.gpuEvents.empty() ? "Host activity" : "GPU activity");
        drawCaption(m_scene.rulerArea(), "Time from start");
        if (m_scene.document.meaning().hasSteps()) drawCaption(m_scene.stepArea(), "Steps");

        m_painter.fillRect(0, m_scene.scrollingArea().top() - 1, m_scene.size.width(), 1,
                           m_scene.layout.pinnedRows().empty() ? m_theme.line : m_theme.muted);
        if (m_scene.dropLineY) m_painter.fillRect(0, *m_scene.dropLineY - 1, m_scene.size.width(), 2, m_theme.accent);

        m_painter.setClipRect(m_scene.headerWidth, 0, m_window.width(), m_scene.size.height());
        drawStrip();
        drawRuler();
        if (m_scene.document.meaning().hasSteps()) drawSteps();
        drawSelectedRange();
        m_painter.setClipRect(m_scene.headerWidth, m_scene.pinnedArea().top(), m_window.width(), m_scene.size.height());
        if (m_scene.colouring.search) drawMatches(m_scene.colouring.search->events);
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
        for (const Row& row : TrackLayout::rowsBetween(rows, scroll, scroll + area.height())) {
            const int top = m_scene.topOf(row), laneHeight = row.firstLaneHeight;
            // Lanes paint their own background, and filling twice would be a fifth of the frame.
            const int lanesEnd = m_scene.laneTop(row, row.lanes);
            for (const QRect part : {QRect(0, top, m_scene.headerWidth, row.height), QRect(0, top, area.width(), 2),
                                     QRect(0, lanesEnd, area.width(), top + row.height - lanesEnd)}) {
                m_painter.fillRect(part & area, row.isHeading ? m_theme.raised : m_theme.base);
            }

            drawHeader(row, std::clamp(area.top(), top, top + std::max(0, row.height - laneHeight - 5)));
            if (row.isHeading) continue;
            if (m_trace.tracks[row.track].kind == TrackKind::Counter)
                m_lanes.drawCounter(m_painter, row.track, top + 2, row.height - 4);
            for (std::size_t lane = m_scene.laneAt(row, area.top());
                 lane < row.lanes && m_scene.laneTop(row, lane) <= area.bottom(); ++lane) {
                m_lanes.drawLane(m_painter, m_scene.document.zoom().tracks[row.track].lanes[lane],
                                 m_scene.laneTop(row, lane), m_scene.laneHeight(row, lane), m_theme.base.rgb());
            }
        }
        const int end = area.top() - scroll + TrackLayout::heightOf(rows);
        m_painter.fillRect(0, end, area.width(), std::max(0, area.bottom() + 1 - end), m_theme.base);
    }

    /// `top` keeps a tall track's name in view while it scrolls.
    void drawHeader(const Row& row, int top) {
        const Track& track = m_trace.tracks[row.track];
        const QRect line(0, top, m_scene.headerWidth, row.firstLaneHeight + 5);
        const auto drawIcon = [&](const char* name, int left, int pixels, Theme::Role colour = &Theme::muted) {
            iconNamed(name, colour).paint(&m_painter, {left, line.center().y() - pixels / 2 + 1, pixels, pixels});
        };
        if (m_scene.layout.canCollapse(row))
            drawIcon(m_scene.layout.isCollapsed(row) ? "chevron-right" : "chevron-down", row.isHeading ? 7 : 12,
                     row.isHeading ? 10 : 8);
        if (row.isHeading) {
            drawIcon(track.sampling || track.kind == TrackKind::Stream ? "gpu-card" : "cpu", 25, 14);
            return drawHeading(row, line.adjusted(46, 0, m_window.width(), 0));
        }

        const bool showsPin = row.isPinned || m_scene.hoveredHeader == &row;
        if (showsPin)
            drawIcon(row.isPinned ? "pin-fill" : "pin-angle", m_scene.pinButton(row).left() + 3, 12,
                     row.isPinned ? &Theme::accent : &Theme::muted);
        QRect area = line.adjusted(26, 0, showsPin ? -20 : -6, 0);
        if (track.kind == TrackKind::Counter) {
            const QString scale = qs(printable(scaleOf(m_scene.document, row.track)));
            const bool isTall = !m_scene.layout.isCollapsed(row);
            drawText(area.translated(0, isTall ? row.firstLaneHeight - 4 : 0), isTall ? "up to " + scale : scale,
                     m_theme.muted, isTall ? Qt::AlignLeft : Qt::AlignRight);
            if (!isTall) area.setRight(area.right() - m_painter.fontMetrics().horizontalAdvance(scale) - 4);
        }
        drawText(area,
                 qs(printable(elided((row.isPinned ? track.process + ": " : "") + shownNameOf(m_trace, track), 120))),
                 m_theme.text);
    }

    void drawHeading(const Row& row, QRect area) {
        const QString name = qs(printable(elided(shownProcessOf(m_trace, m_trace.tracks[row.track]), 120)));
        const QFont regular = m_painter.font();
        m_painter.setFont(fontOf(TextRole::Strong));
        drawText(area, name, m_theme.text);
        area.setLeft(std::max(m_scene.headerWidth, area.left() + m_painter.fontMetrics().horizontalAdvance(name) + 12));
        m_painter.setFont(regular);
        drawText(area, qs(printable(noteOnProcess(m_scene.document, row.track))), m_theme.muted);
    }

    /// A match that shares its pixel with longer events would otherwise not be seen.
    void drawMatches(const std::vector<EventId>& matches) {
        constexpr std::ptrdiff_t kMostMarked = 3000;
        const auto from = [&](std::int64_t timeNs) {
            return std::ranges::lower_bound(matches, timeNs, {},
                                            [&](EventId id) { return m_trace.events.startNs[id]; });
        };
        const auto first = from(m_window.range().beginNs), last = from(m_window.range().endNs);
        for (auto match = first; match < last; match += std::min(last - match, (last - first) / kMostMarked + 1)) {
            const auto area = m_scene.areaOf(*match);
            if (area && area->width() < 2)
                m_painter.fillRect(QRectF(area->topLeft(), QSizeF(2, area->height())), m_theme.accent);
        }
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
        m_lanes.drawOverview(m_painter, area);
        const auto xOf = [&](std::int64_t timeNs) {
            const double share = static_cast<double>(timeNs - m_trace.extent.beginNs) /
                                 std::max(1.0, static_cast<double>(m_trace.extent.lengthNs()));
            return area.left() + static_cast<int>(std::clamp(share, 0.0, 1.0) * (area.width() - 2));
        };
        const QRect shown(QPoint(xOf(m_window.range().beginNs), area.top()),
                          QPoint(xOf(m_window.range().endNs), area.bottom() - 1));
        drawRounded(m_painter, shown.adjusted(0, 0, 2, 1), 4, translucent(m_theme.accent, 28), m_theme.accent);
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
            m_painter.fillRect(x, area.top() + 5, 1, area.height() - 7, m_theme.line);
            if (x >= area.left() && x + 4 + m_painter.fontMetrics().horizontalAdvance(label) < area.right())
                drawText({x + 4, area.top(), 125, area.height()}, label, m_theme.muted);
        }
    }

    void drawSteps() {
        const QRect area = m_scene.stepArea();
        const std::vector<Step>& steps = m_scene.document.meaning().steps();
        const auto startOf = [](const Step& step) { return step.period.beginNs; };
        auto step = std::ranges::upper_bound(steps, m_window.range().beginNs, {}, startOf);
        if (step != steps.begin()) --step;
        while (step != steps.end() && step->period.beginNs <= m_window.range().endNs) {
            const int left = clampedX(step->period.beginNs);
            const int width = std::max(2, clampedX(step->period.endNs) - left - 1);
            const QRect band(left, area.top(), width, area.height() - 1);
            m_painter.fillRect(band, (step - steps.begin()) % 2 == 0 ? m_theme.raised : m_theme.line);
            if (width > 24)
                m_painter.fillRect(left, area.bottom(), 1, m_scene.size.height(), translucent(m_theme.muted, 50));
            const QString name = qs(printable(step->name));
            const QString full = name + " · " + timeText(step->period.lengthNs());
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
            for (const double out : {0, 1})
                drawRounded(m_painter, area->adjusted(-out, -out, out, out), 3, Qt::transparent, m_theme.text);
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
