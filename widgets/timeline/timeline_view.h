#pragma once

#include "widgets/timeline/timeline_scene.h"

#include <QAbstractScrollArea>
#include <QElapsedTimer>
#include <QTimer>

#include <set>

namespace ks {

/// Turns the mouse and keys into changes of the scene and the document.
class TimelineView : public QAbstractScrollArea {
    Q_OBJECT
public:
    explicit TimelineView(TraceDocument& document);

    const TimelineScene& scene() const { return m_scene; }
    const LanePainter& lanes() const { return m_lanes; }

    /// By a sampled metric if there is one, or else by the document's scale.
    void setColourByBandwidth(bool byBandwidth, std::optional<MetricId> metric = {}, double brightest = 100);
    void setShowsPath(bool shows);
    void setShowsMinor(bool shows);
    void setSearch(std::shared_ptr<const SearchResult> search);
    void showRange(TimeRange range, double margin = 0.01);
    void extendTo(std::int64_t endNs) { m_scene.window.extendTo(endNs); }

    /// Scrolls, and zooms if need be, until the event can be seen.
    void reveal(EventId event);

    /// The selected event, else the selected range or step, else everything.
    void fitSelection();

signals:
    /// By a click or the keys, on the timeline itself.
    void eventChosen();
    void searchRequested();
    void likesRequested(ks::EventId event);
    void nextMatchRequested(int direction);

protected:
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void keyReleaseEvent(QKeyEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

private:
    enum class Drag { None, Pan, Measure, Strip, Reorder };

    void layoutChanged();
    void drawPicture(QPaintDevice& device);
    void dragTo(QPoint point);
    void click(QPoint point);
    void hover(QPoint point);
    void moveByKey(int key, double seconds);
    void clearSelection();
    void filterTo(TimeRange range);
    /// The selected event, if the timeline has it.
    std::optional<EventId> selectedEvent() const;
    void walk(int key);
    void arrangeTrack(int key);
    std::int64_t stripTimeAt(int x) const;

    TraceDocument& m_document;
    TimelineScene m_scene;
    LanePainter m_lanes;
    Drag m_drag = Drag::None;
    bool m_hasMoved = false;
    QPoint m_pressed, m_lastPoint;
    std::optional<int> m_cursorX;
    std::set<int> m_heldKeys;
    QTimer m_keyTimer;
    QElapsedTimer m_sinceKeyTick;
};

} // namespace ks
