#pragma once

#include "model/analysis/ranks/ranks.h"
#include "widgets/timeline/time_window.h"

#include <QAbstractScrollArea>

namespace ks {

/// A row for each rank, on clocks that agree at the collectives' ends.
class RankTimeline : public QAbstractScrollArea {
public:
    explicit RankTimeline(std::shared_ptr<const JobAnalysis> job);

    /// The two that were clicked last, by index; fewer at first.
    const std::vector<std::size_t>& chosen() const { return m_chosen; }
    std::function<void()> onChosen;
    std::function<void(std::size_t rank)> onOpened;
    int rowHeight() const;
    int rulerHeight() const { return fontMetrics().height() + 4; }

protected:
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    int topOf(std::size_t rank) const;
    int xOf(const RankSummary& rank, double timeNs) const;
    std::optional<std::size_t> rankAt(int y) const;
    void choose(std::size_t rank);
    void drawRow(QPainter& painter, std::size_t index) const;
    void drawMeetings(QPainter& painter) const;
    void drawRuler(QPainter& painter) const;
    std::string toolTipAt(QPoint point) const;

    std::shared_ptr<const JobAnalysis> m_job;
    TimeRange m_extent;
    TimeWindow m_window;
    std::vector<std::size_t> m_chosen;
    int m_pressedX = 0, m_lastX = 0;
};

/// What its colours mean, as rich text.
QString rankTimelineKey();

} // namespace ks
