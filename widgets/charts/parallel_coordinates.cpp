#include "widgets/charts/parallel_coordinates.h"

#include "model/qt/strings.h"
#include "widgets/common/controls.h"
#include "widgets/common/exports.h"
#include "widgets/common/theme.h"

#include <QMouseEvent>
#include <QPainter>

#include <algorithm>
#include <cmath>
#include <utility>

namespace ks {

constexpr std::size_t kMostSmoothed = 400;

ParallelCoordinates::ParallelCoordinates() {
    named(this, "Parallel coordinates");
    offerPictureExports(*this, *this);
    setMinimumHeight(130);
    setFocusPolicy(Qt::StrongFocus);
    setToolTip("Drag along an axis to keep that range, and click it to "
               "clear. By keys: ← → choose an axis, ↑ ↓ a "
               "value; Esc clears.");
}

void ParallelCoordinates::display(std::shared_ptr<const ParameterSpace> space) {
    m_space = std::move(space);
    m_highlighted.reset();
    m_faintLines = {};
    m_axis = 0;
    clearBrushes();
    m_all = m_kept;
}

void ParallelCoordinates::highlight(std::optional<std::uint32_t> point) {
    m_highlighted = point;
    update();
}

void ParallelCoordinates::setBrush(std::size_t axis, ParameterSpace::Brush brush) {
    if (std::exchange(m_brushes.at(axis), brush) != brush) applyBrushes();
}

void ParallelCoordinates::clearBrushes() {
    m_brushes.assign(m_space->axes.size(), std::nullopt);
    applyBrushes();
}

void ParallelCoordinates::applyBrushes() {
    const auto kept = std::make_shared<const std::vector<std::uint32_t>>(m_space->brushed(m_brushes));
    m_kept = segmentsOf(*kept);
    update();
    if (onBrushed) onBrushed(kept);
}

std::vector<ParallelCoordinates::Segment>
ParallelCoordinates::segmentsOf(const std::vector<std::uint32_t>& points) const {
    std::vector<Segment> segments;
    const auto& axes = m_space->axes;
    for (std::size_t axis = 0; axis + 1 < axes.size(); ++axis) {
        std::vector<bool> seen(1 << 16);
        for (const std::uint32_t point : points) { // The fastest come first.
            const std::uint8_t from = axes[axis].levels[point], to = axes[axis + 1].levels[point];
            if (seen[from << 8 | to]) continue;
            seen[from << 8 | to] = true;
            segments.push_back({static_cast<std::uint8_t>(axis), from, to, point});
        }
    }
    std::ranges::stable_sort(segments, std::greater(), &Segment::point); // And they are drawn on top.
    return segments;
}

QPointF ParallelCoordinates::positionOf(std::size_t axis, double level) const {
    const double top = 2.2 * fontMetrics().height(), bottom = height() - fontMetrics().height();
    const double levels = static_cast<double>(std::max<std::size_t>(2, m_space->axes[axis].labels.size()));
    return {(static_cast<double>(axis) + 0.5) * width() / static_cast<double>(m_space->axes.size()),
            bottom - (bottom - top) * level / (levels - 1)};
}

double ParallelCoordinates::levelAt(std::size_t axis, double y) const {
    return (y - positionOf(axis, 0).y()) / (positionOf(axis, 1).y() - positionOf(axis, 0).y());
}

void ParallelCoordinates::paintSegment(QPainter& painter, const Segment& segment, const QPen& pen) const {
    painter.setPen(pen);
    painter.drawLine(positionOf(segment.axis, segment.from), positionOf(segment.axis + 1, segment.to));
}

void ParallelCoordinates::paintAllFaintly(QPainter& painter) const {
    painter.setRenderHint(QPainter::Antialiasing, m_all.size() <= kMostSmoothed);
    for (const Segment& segment : m_all) paintSegment(painter, segment, Theme::current().line);
}

void ParallelCoordinates::paintEvent(QPaintEvent* /*event*/) {
    const Theme& theme = Theme::current();
    QPainter painter(this);
    drawRounded(painter, rect(), kCardRadius, theme.base, theme.line);
    if (!m_space || m_space->axes.empty()) return;
    if (m_kept.size() < m_all.size())
        m_faintLines.isNull() ? paintAllFaintly(painter) : painter.drawImage(0, 0, m_faintLines);
    painter.setRenderHint(QPainter::Antialiasing, m_all.size() <= kMostSmoothed);
    const auto draw = [&](const Segment& segment, const QPen& pen) { paintSegment(painter, segment, pen); };
    for (const Segment& segment : m_kept) {
        const ParameterSpace::Point& point = m_space->points[segment.point];
        const double strength = point.slowdown ? strengthOfSlowdown(*point.slowdown) : 0;
        draw(segment, point.isNearBest ? theme.good : theme.ramp(0.12 + 0.88 * strength * strength));
    }
    painter.setRenderHint(QPainter::Antialiasing);
    paintWinner(painter);
    if (m_highlighted)
        std::ranges::for_each(segmentsOf({*m_highlighted}),
                              [&](const Segment& segment) { draw(segment, QPen(theme.text, 3)); });
    for (std::size_t axis = 0; axis < m_space->axes.size(); ++axis) paintAxis(painter, axis);
}

void ParallelCoordinates::paintWinner(QPainter& painter) const {
    if (!m_space->winner) return;
    const Theme& theme = Theme::current();
    for (const QPen& pen : {QPen(theme.base, 7), QPen(theme.good, 4)}) {
        for (const Segment& segment : segmentsOf({*m_space->winner})) paintSegment(painter, segment, pen);
    }
}

void ParallelCoordinates::paintAxis(QPainter& painter, std::size_t index) const {
    const Theme& theme = Theme::current();
    const ParameterSpace::Axis& axis = m_space->axes[index];
    const int room = width() / static_cast<int>(m_space->axes.size()), line = fontMetrics().height();
    const auto last = static_cast<double>(std::max<std::size_t>(2, axis.labels.size()) - 1);
    const QPointF bottom = positionOf(index, 0), top = positionOf(index, last);
    painter.setPen(QPen(hasFocus() && index == m_axis ? theme.accent : theme.muted, 1.5));
    painter.drawLine(bottom, top);
    if (const auto& brush = m_brushes[index]) {
        painter.fillRect(
            QRectF(positionOf(index, brush->second) - QPointF(6, 6), positionOf(index, brush->first) + QPointF(6, 6)),
            QColor(theme.accent.red(), theme.accent.green(), theme.accent.blue(), 120));
    }
    painter.setPen(theme.text);
    painter.drawText(QRectF(top.x() - room / 2.0, 4, room, line), Qt::AlignCenter,
                     fontMetrics().elidedText(qs(printable(axis.name)), Qt::ElideMiddle, room - 4));
    std::vector<std::pair<double, std::string>> ticks = axis.ticks;
    for (std::size_t level = 0; axis.ticks.empty() && level < axis.labels.size(); ++level)
        ticks.emplace_back(level, axis.labels[level]);
    const double apart = 1.15 * line * last / std::max(1.0, bottom.y() - top.y());
    double drawnAt = -apart;
    for (const auto& [level, text] : ticks) {
        const bool isAtEnd = &text == &ticks.front().second || &text == &ticks.back().second;
        if (!isAtEnd && (level < drawnAt + apart || level + apart > ticks.back().first)) continue;
        drawnAt = level;
        const QString label =
            fontMetrics().elidedText(qs(printable(text)), Qt::ElideMiddle, std::max(30, room / 2 - 8));
        const double labelWidth = fontMetrics().horizontalAdvance(label) + 4;
        const QRectF box(positionOf(index, level) + QPointF(index == 0 ? -7 - labelWidth : 7, -line / 2.0),
                         QSizeF(labelWidth, line));
        painter.fillRect(box, QColor(theme.base.red(), theme.base.green(), theme.base.blue(), 200));
        painter.drawText(box, Qt::AlignCenter, label);
    }
}

void ParallelCoordinates::mousePressEvent(QMouseEvent* event) {
    if (m_brushes.empty() || event->button() != Qt::LeftButton) return;
    m_axis = std::min(m_brushes.size() - 1,
                      static_cast<std::size_t>(std::max(0, event->pos().x())) * m_brushes.size() / width());
    m_pressedY = event->pos().y();
    m_faintLines = QImage(size() * devicePixelRatio(), QImage::Format_ARGB32_Premultiplied);
    m_faintLines.setDevicePixelRatio(devicePixelRatio());
    m_faintLines.fill(Qt::transparent);
    QPainter painter(&m_faintLines);
    paintAllFaintly(painter);
}

void ParallelCoordinates::mouseMoveEvent(QMouseEvent* event) {
    if (m_brushes.empty() || std::abs(event->pos().y() - m_pressedY) < 4) return;
    const auto level = [&](int y) {
        return std::clamp(static_cast<int>(std::lround(levelAt(m_axis, y))), 0,
                          static_cast<int>(m_space->axes[m_axis].labels.size()) - 1);
    };
    setBrush(m_axis,
             std::pair(level(std::max(m_pressedY, event->pos().y())), level(std::min(m_pressedY, event->pos().y()))));
}

void ParallelCoordinates::mouseReleaseEvent(QMouseEvent* event) {
    m_faintLines = {};
    if (!m_brushes.empty() && event->button() == Qt::LeftButton && std::abs(event->pos().y() - m_pressedY) < 4)
        setBrush(m_axis, std::nullopt);
}

void ParallelCoordinates::keyPressEvent(QKeyEvent* event) {
    if (m_brushes.empty()) return QWidget::keyPressEvent(event);
    const int key = event->key();
    if (key == Qt::Key_Left || key == Qt::Key_Right) {
        m_axis = (m_axis + (key == Qt::Key_Right ? 1 : m_brushes.size() - 1)) % m_brushes.size();
        update();
    } else if (key == Qt::Key_Up || key == Qt::Key_Down) {
        const int level = m_brushes[m_axis] ? std::clamp(m_brushes[m_axis]->first + (key == Qt::Key_Up ? 1 : -1), 0,
                                                         static_cast<int>(m_space->axes[m_axis].labels.size()) - 1)
                                            : 0;
        setBrush(m_axis, std::pair(level, level));
    } else if (key == Qt::Key_Escape) {
        clearBrushes();
    } else {
        QWidget::keyPressEvent(event);
    }
}

} // namespace ks
