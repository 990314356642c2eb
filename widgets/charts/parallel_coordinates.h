#pragma once

#include "model/analysis/runs/parameter_space.h"

#include <QWidget>

namespace ks {

/// A line for each config across its parameters' axes. Dragging along an axis keeps that range; a click there clears
/// it. Lines that join the same two levels are drawn once, so a frame's cost does not grow with the number of configs.
class ParallelCoordinates : public QWidget {
public:
    using Points = std::shared_ptr<const std::vector<std::uint32_t>>;

    ParallelCoordinates();
    void display(std::shared_ptr<const ParameterSpace> space);
    void highlight(std::optional<std::uint32_t> point);
    void setBrush(std::size_t axis, ParameterSpace::Brush brush);
    void clearBrushes();
    QPointF positionOf(std::size_t axis, double level) const;

    std::function<void(const Points&)> onBrushed;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    /// From an axis to the next, with the fastest config on it.
    struct Segment {
        std::uint8_t axis, from, to;
        std::uint32_t point;
    };
    std::vector<Segment> segmentsOf(const std::vector<std::uint32_t>& points) const;
    void applyBrushes();
    double levelAt(std::size_t axis, double y) const;
    void paintSegment(QPainter& painter, const Segment& segment, const QPen& pen) const;
    void paintAllFaintly(QPainter& painter) const;
    void paintWinner(QPainter& painter) const;
    void paintAxis(QPainter& painter, std::size_t index) const;

    std::shared_ptr<const ParameterSpace> m_space;
    std::vector<ParameterSpace::Brush> m_brushes;
    std::vector<Segment> m_all, m_kept;
    QImage m_faintLines; ///< All the segments, drawn once for the length of a drag.
    std::optional<std::uint32_t> m_highlighted;
    std::size_t m_axis = 0; ///< The one being dragged, or that the keys work on.
    int m_pressedY = 0;
};

} // namespace ks
