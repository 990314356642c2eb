#include "widgets/timeline/timeline_view.h"

#include "model/qt/strings.h"
#include "widgets/common/controls.h"
#include "widgets/common/exports.h"
#include "widgets/timeline/event_walk.h"
#include "widgets/timeline/slice_menu.h"
#include "widgets/timeline/timeline_painter.h"

#include <QContextMenuEvent>
#include <QKeyEvent>
#include <QMenu>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

namespace ks {

constexpr std::size_t kMostArrows = 60;

/// After minutes of compiling, the steps would be a sliver at the right.
TimeRange firstViewOf(const Interpretation& meaning) {
    const TimeRange all = meaning.trace().activity;
    TimeRange steps{INT64_MAX, INT64_MIN};
    for (const Step& step : meaning.steps()) {
        if (step.phase != Phase::Other)
            steps = {std::min(steps.beginNs, step.range.beginNs), std::max(steps.endNs, step.period.endNs)};
    }
    if (const Trace& trace = meaning.trace(); !meaning.hasSteps() && !trace.gpuEvents.empty())
        steps = {trace.events.startNs[trace.gpuEvents.front().event], trace.events.endNs(trace.gpuEvents.back().event)};
    return steps.beginNs < steps.endNs && steps.lengthNs() < all.lengthNs() / 2 ? steps : all;
}

TimelineView::TimelineView(TraceDocument& document)
    : m_document(document), m_scene(document, QFontMetrics(fontOf(TextRole::Label))),
      m_lanes(document, m_scene.window, m_scene.colouring) {
    named(this, "Timeline")->setFont(fontOf(TextRole::Label));
    offerPictureExports(*this, *viewport(), [this](QPaintDevice& device) { drawPicture(device); });
    setContextMenuPolicy(Qt::DefaultContextMenu);
    m_scene.window.show(firstViewOf(document.meaning()));
    m_scene.outlook = document.outlook();
    connect(&document, &TraceDocument::outlookChanged, this, [this] {
        m_scene.outlook = m_document.outlook();
        layoutChanged();
    });
    setFocusPolicy(Qt::StrongFocus);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    viewport()->setMouseTracking(true);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    for (const auto signal :
         {&TraceDocument::filterChanged, &TraceDocument::analysisChanged, &TraceDocument::scaleChanged}) {
        connect(&document, signal, viewport(), qOverload<>(&QWidget::update));
    }
    const auto followFocus = [this] {
        m_scene.arrows = m_document.zoom().arrowsThrough(m_document.focus().event, kMostArrows);
        viewport()->update();
    };
    connect(&document, &TraceDocument::focusChanged, this, followFocus);
    followFocus();
    m_keyTimer.setInterval(15);
    connect(&m_keyTimer, &QTimer::timeout, this, [this] {
        const double seconds = static_cast<double>(m_sinceKeyTick.restart()) / 1e3;
        for (const int key : m_heldKeys) moveByKey(key, seconds);
    });
}

void TimelineView::setColourByBandwidth(bool byBandwidth, std::optional<MetricId> metric, double brightest) {
    std::tie(m_scene.colouring.metric, m_scene.colouring.brightest) = std::tie(metric, brightest);
    m_scene.colouring.byBandwidth = byBandwidth;
    viewport()->update();
}

void TimelineView::setShowsPath(bool shows) {
    m_scene.showsPath = shows;
    layoutChanged();
}

void TimelineView::setShowsMinor(bool shows) {
    m_scene.layout.setShowsMinor(shows);
    layoutChanged();
}

void TimelineView::contextMenuEvent(QContextMenuEvent* event) {
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    const EventId hit =
        event->reason() == QContextMenuEvent::Mouse ? m_scene.hitAt(event->pos()).event : m_document.focus().event;
    if (hit != kNoEvent) {
        m_document.focusEvent(hit);
        addSliceActions(*menu, *this, m_document, hit);
        menu->addSeparator();
    }
    menu->addActions(actions());
    menu->popup(event->globalPos());
}

void TimelineView::setSearch(std::shared_ptr<const SearchResult> search) {
    m_scene.colouring.search = std::move(search);
    viewport()->update();
}

void TimelineView::showRange(TimeRange range, double margin) {
    m_scene.window.show(range, margin);
    viewport()->update();
}

void TimelineView::reveal(EventId event) {
    const Trace& trace = m_document.trace();
    if (event == kNoEvent || !trace.isPlaced(event)) return;
    const TimeRange range = trace.events.range(event);
    TimeWindow& window = m_scene.window;
    if (range.lengthNs() > 0 && static_cast<double>(range.lengthNs()) < 6 * window.nsPerPixel())
        window.show(range, 8);
    else if (!window.range().overlaps(range.beginNs, range.endNs))
        window.pan(window.xOf(range.beginNs) - window.left() - window.width() / 3.0);
    m_scene.layout.reveal(trace.events.track[event], m_document.zoom().laneOf[event]);
    layoutChanged();
    const QRect visible = m_scene.scrollingArea();
    const auto area = m_scene.areaOf(event);
    if (area && !m_scene.layout.rowOf(trace.events.track[event])->isPinned &&
        (area->top() < visible.top() || area->bottom() > visible.bottom())) {
        verticalScrollBar()->setValue(m_scene.scroll + static_cast<int>(area->top()) - visible.center().y());
    }
}

void TimelineView::fitSelection() {
    const auto event = selectedEvent();
    if (!event) return showRange(m_scene.selectedRange().value_or(m_document.trace().extent), 0.05);
    showRange(m_document.trace().events.range(*event), 0.25);
    reveal(*event);
}

std::optional<EventId> TimelineView::selectedEvent() const {
    const EventId event = m_document.focus().event;
    return event != kNoEvent && m_document.trace().isPlaced(event) ? std::optional(event) : std::nullopt;
}

void TimelineView::filterTo(TimeRange range) {
    FilterChoice filter = m_document.filter();
    filter.range = range;
    filter.step.reset();
    m_document.setFilter(filter);
}

void TimelineView::layoutChanged() {
    m_scene.hoveredHeader = nullptr;
    m_scene.size = viewport()->size();
    m_scene.window.setPixels(m_scene.headerWidth, viewport()->width() - m_scene.headerWidth);
    verticalScrollBar()->setRange(
        0, std::max(0, TrackLayout::heightOf(m_scene.layout.scrollingRows()) - m_scene.scrollingArea().height()));
    verticalScrollBar()->setPageStep(m_scene.scrollingArea().height());
    verticalScrollBar()->setSingleStep(m_scene.layout.laneHeight());
    viewport()->update();
}

void TimelineView::resizeEvent(QResizeEvent* /*event*/) { layoutChanged(); }

void TimelineView::scrollContentsBy(int /*dx*/, int /*dy*/) {
    m_scene.scroll = verticalScrollBar()->value();
    viewport()->update();
}

void TimelineView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(viewport());
    m_lanes.beginFrame(font(), devicePixelRatioF());
    paintTimeline(painter, m_scene, m_lanes);
    if (m_lanes.needsAnotherFrame()) QTimer::singleShot(0, viewport(), qOverload<>(&QWidget::update));
}

void TimelineView::drawPicture(QPaintDevice& device) {
    constexpr double kPixelRatio = 2; // The lanes are pixels, in a PDF too.
    constexpr int kMostFrames = 50;
    const auto draw = [this](QPaintDevice& target) {
        QPainter painter(&target);
        painter.setFont(font());
        m_lanes.beginFrame(font(), kPixelRatio);
        paintTimeline(painter, m_scene, m_lanes);
    };
    // Labels are made a few in each frame.
    QImage rehearsal(viewport()->size(), QImage::Format_RGB32);
    for (int frame = 0; frame == 0 || (m_lanes.needsAnotherFrame() && frame < kMostFrames); ++frame) draw(rehearsal);
    draw(device);
}

bool TimelineView::viewportEvent(QEvent* event) {
    if (event->type() == QEvent::Leave) hover({-1, -1});
    if (event->type() != QEvent::ToolTip) return QAbstractScrollArea::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(), plainToolTip(m_scene.toolTipAt(help->pos())), viewport());
    return true;
}

void TimelineView::wheelEvent(QWheelEvent* event) {
    const QPoint turned = event->angleDelta();
    if (event->position().x() < m_scene.headerWidth || event->modifiers().testFlag(Qt::ShiftModifier)) {
        return verticalScrollBar()->setValue(m_scene.scroll - (turned.y() + turned.x()) / 2);
    }
    if (std::abs(turned.x()) > std::abs(turned.y()))
        m_scene.window.pan(-turned.x());
    else
        m_scene.window.zoom(std::pow(1.35, turned.y() / 120.0), event->position().x());
    viewport()->update();
}

void TimelineView::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton && event->button() != Qt::MiddleButton) return event->ignore();
    m_pressed = m_lastPoint = event->pos();
    m_hasMoved = false;
    if (m_pressed.x() < m_scene.headerWidth)
        m_drag = Drag::Reorder;
    else if (m_scene.stripArea().contains(m_pressed))
        m_drag = Drag::Strip;
    else
        m_drag = m_pressed.y() < m_scene.pinnedArea().top() || event->modifiers().testFlag(Qt::ShiftModifier)
                     ? Drag::Measure
                     : Drag::Pan;
}

void TimelineView::mouseMoveEvent(QMouseEvent* event) {
    if (m_drag == Drag::None) return hover(event->pos());
    m_hasMoved = m_hasMoved || (event->pos() - m_pressed).manhattanLength() > 3;
    if (m_hasMoved) dragTo(event->pos());
}

std::int64_t TimelineView::stripTimeAt(int x) const {
    const TimeRange extent = m_document.trace().extent;
    const double share = std::clamp(static_cast<double>(x - m_scene.headerWidth) / m_scene.window.width(), 0.0, 1.0);
    return extent.beginNs + std::llround(share * static_cast<double>(extent.lengthNs()));
}

void TimelineView::dragTo(QPoint point) {
    const int left = std::max(std::min(point.x(), m_pressed.x()), m_scene.headerWidth);
    const int right = std::max({point.x(), m_pressed.x(), left + 1});
    if (m_drag == Drag::Pan) {
        viewport()->setCursor(Qt::ClosedHandCursor);
        m_scene.window.pan(m_lastPoint.x() - point.x());
        verticalScrollBar()->setValue(m_scene.scroll + m_lastPoint.y() - point.y());
    } else if (m_drag == Drag::Measure) {
        m_scene.measuring = {m_scene.window.timeAt(left), m_scene.window.timeAt(right)};
    } else if (m_drag == Drag::Strip) {
        m_scene.window.show({stripTimeAt(left), stripTimeAt(right)}, 0);
    } else if (const auto* target = m_scene.rowAt(point.y())) {
        m_scene.dropLineY =
            m_scene.topOf(*target) + (point.y() > m_pressed.y() && !target->isHeading ? target->height : 0);
    }
    m_lastPoint = point;
    viewport()->update();
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event) {
    const Drag drag = std::exchange(m_drag, Drag::None);
    viewport()->unsetCursor();
    m_scene.dropLineY.reset();
    if (drag != Drag::None && !m_hasMoved) click(event->pos());
    if (const auto range = std::exchange(m_scene.measuring, std::nullopt)) filterTo(*range);
    const auto *moved = m_scene.rowAt(m_pressed.y()), *target = m_scene.rowAt(event->pos().y());
    if (drag == Drag::Reorder && m_hasMoved && moved != nullptr && target != nullptr)
        m_scene.layout.move(*moved, *target);
    layoutChanged();
}

void TimelineView::click(QPoint point) {
    const TrackLayout::Row* row = m_scene.rowAt(point.y());
    if (m_scene.stripArea().contains(point)) {
        m_scene.window.pan(m_scene.window.xOf(stripTimeAt(point.x())) - m_scene.stripArea().center().x());
    } else if (m_scene.stepArea().contains(point)) {
        FilterChoice filter = m_document.filter();
        filter.step = filter.step == m_scene.stepAt(point.x()) ? std::nullopt : m_scene.stepAt(point.x());
        filter.range.reset();
        m_document.setFilter(filter);
    } else if (row != nullptr && !row->isHeading && m_scene.pinButton(*row).contains(point)) {
        m_scene.layout.togglePinned(row->track);
    } else if (row != nullptr && (row->isHeading || point.x() < m_scene.headerWidth)) {
        m_scene.layout.toggleCollapsed(*row);
    } else {
        m_document.focusEvent(m_scene.hitAt(point).event);
        if (m_document.focus().event != kNoEvent) emit eventChosen();
    }
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* event) {
    if (m_document.focus().event != kNoEvent && event->pos().x() >= m_scene.headerWidth &&
        event->pos().y() >= m_scene.pinnedArea().top())
        fitSelection();
    else
        mousePressEvent(event);
}

void TimelineView::hover(QPoint point) {
    m_cursorX = point.x() >= m_scene.headerWidth ? std::optional(point.x()) : std::nullopt;
    const EventId event = m_scene.hitAt(point).event;
    const auto name = event != kNoEvent ? std::optional(m_document.trace().events.name[event]) : std::nullopt;
    const auto* header = point.x() < m_scene.headerWidth ? m_scene.rowAt(point.y()) : nullptr;
    if (name == m_scene.colouring.hoveredName && header == m_scene.hoveredHeader) return;
    m_scene.colouring.hoveredName = name;
    m_scene.hoveredHeader = header;
    if (QToolTip::isVisible())
        QToolTip::showText(viewport()->mapToGlobal(point), plainToolTip(m_scene.toolTipAt(point)), viewport());
    viewport()->update();
}

void TimelineView::moveByKey(int key, double seconds) {
    constexpr double kZoomPerSecond = 30;
    constexpr double kScreensPerSecond = 1.1;
    TimeWindow& window = m_scene.window;
    const double direction = key == Qt::Key_W || key == Qt::Key_D ? 1 : -1;
    if (key == Qt::Key_A || key == Qt::Key_D)
        window.pan(direction * seconds * kScreensPerSecond * window.width());
    else
        window.zoom(std::pow(kZoomPerSecond, direction * seconds),
                    m_cursorX.value_or(m_scene.stripArea().center().x()));
    viewport()->update();
}

void TimelineView::clearSelection() {
    if (m_document.focus().name) return m_document.setFocus({});
    FilterChoice filter = m_document.filter();
    filter.range.reset();
    filter.step.reset();
    m_document.setFilter(filter);
}

void TimelineView::walk(int key) {
    const auto from = selectedEvent();
    const int direction = key == Qt::Key_Right || key == Qt::Key_Down ? 1 : -1;
    const EventId to = !from                                         ? eventToStartFrom(m_scene)
                       : key == Qt::Key_Left || key == Qt::Key_Right ? eventBeside(m_scene, *from, direction)
                                                                     : eventAcross(m_scene, *from, direction);
    if (to == kNoEvent) return;
    m_document.focusEvent(to);
    reveal(to);
    emit eventChosen();
}

void TimelineView::arrangeTrack(int key) {
    const auto event = selectedEvent();
    const TrackLayout::Row* row = event ? m_scene.layout.rowOf(m_document.trace().events.track[*event]) : nullptr;
    if (row == nullptr) return;
    if (key == Qt::Key_P) {
        m_scene.layout.togglePinned(row->track);
    } else if (key == Qt::Key_C) {
        m_scene.layout.toggleCollapsed(*row);
    } else {
        const auto& rows = row->isPinned ? m_scene.layout.pinnedRows() : m_scene.layout.scrollingRows();
        const std::ptrdiff_t next = row - rows.data() + (key == Qt::Key_BracketRight ? 1 : -1);
        if (next >= 0 && next < std::ssize(rows) && !rows[next].isHeading) m_scene.layout.move(*row, rows[next]);
    }
    layoutChanged();
}

void TimelineView::keyPressEvent(QKeyEvent* event) {
    if (event->modifiers() & (Qt::ControlModifier | Qt::AltModifier)) return event->ignore();
    if (event->modifiers().testFlag(Qt::ShiftModifier) && event->key() >= Qt::Key_Left && event->key() <= Qt::Key_Down)
        return walk(event->key());
    switch (event->key()) {
    case Qt::Key_P:
    case Qt::Key_C:
    case Qt::Key_BracketLeft:
    case Qt::Key_BracketRight: return arrangeTrack(event->key());
    case Qt::Key_M:
        return filterTo(selectedEvent() ? m_document.trace().events.range(*selectedEvent()) : m_scene.window.range());
    case Qt::Key_W:
    case Qt::Key_A:
    case Qt::Key_S:
    case Qt::Key_D:
        // A tap moves a fixed amount; a held key moves smoothly, whatever the keyboard's repeat rate.
        if (!m_heldKeys.insert(event->key()).second) return;
        moveByKey(event->key(), 0.06);
        m_sinceKeyTick.start();
        return m_keyTimer.start();
    case Qt::Key_Left: return moveByKey(Qt::Key_A, 0.06);
    case Qt::Key_Right: return moveByKey(Qt::Key_D, 0.06);
    case Qt::Key_F: return fitSelection();
    case Qt::Key_0:
    case Qt::Key_Home: return showRange(m_document.trace().extent);
    case Qt::Key_Escape: return clearSelection();
    case Qt::Key_Slash: emit searchRequested(); return;
    case Qt::Key_N: emit nextMatchRequested(event->modifiers().testFlag(Qt::ShiftModifier) ? -1 : 1); return;
    default: QAbstractScrollArea::keyPressEvent(event);
    }
}

void TimelineView::keyReleaseEvent(QKeyEvent* event) {
    if (!event->isAutoRepeat()) m_heldKeys.erase(event->key());
    if (m_heldKeys.empty()) m_keyTimer.stop();
}

void TimelineView::focusOutEvent(QFocusEvent* event) {
    m_heldKeys.clear();
    m_keyTimer.stop();
    QAbstractScrollArea::focusOutEvent(event);
}

} // namespace ks
