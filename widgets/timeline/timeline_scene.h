#pragma once

#include "widgets/timeline/lane_painter.h"
#include "widgets/timeline/track_layout.h"

#include <QRect>

namespace ks {

/// Where everything on the timeline is. The view changes it; the painter and hit tests only read it.
struct TimelineScene {
    using Row = TrackLayout::Row;

    TimelineScene(const TraceDocument& shown, const QFontMetrics& metrics);

    const TraceDocument& document;
    TimeWindow window;
    TrackLayout layout;
    SliceColouring colouring;
    QSize size;
    int scroll = 0;
    int headerWidth;
    std::optional<TimeRange> measuring; ///< While it is being dragged.
    const Row* hoveredHeader = nullptr;
    std::optional<int> dropLineY;
    std::vector<Flow> arrows;
    std::shared_ptr<const Outlook> outlook;
    bool showsPath = false;

    // From the top: the overview strip, the ruler, the steps, the critical path, pinned tracks, and the tracks that
    // scroll.
    QRect stripArea() const { return {headerWidth, 0, window.width(), 26}; }
    QRect rulerArea() const { return {headerWidth, stripArea().bottom() + 1, window.width(), layout.laneHeight() + 2}; }
    QRect stepArea() const {
        return {headerWidth, rulerArea().bottom() + 1, window.width(),
                document.meaning().hasSteps() ? layout.laneHeight() : 0};
    }
    QRect pathArea() const {
        return {headerWidth, stepArea().bottom() + 1, window.width(), showsPath && outlook ? layout.laneHeight() : 0};
    }
    /// At the bottom: the predicted step's length, then its streams.
    QRect predictionArea() const;
    QRect pinnedArea() const;
    QRect scrollingArea() const;

    int topOf(const Row& row) const {
        return row.top + (row.isPinned ? pinnedArea().top() : scrollingArea().top() - scroll);
    }
    int laneTop(const Row& row, std::size_t lane) const {
        return topOf(row) + 2 + (lane > 0 ? row.firstLaneHeight + static_cast<int>(lane - 1) * layout.laneHeight() : 0);
    }
    int laneHeight(const Row& row, std::size_t lane) const {
        return lane > 0 ? layout.laneHeight() : row.firstLaneHeight;
    }
    /// It may be past the row's last.
    std::size_t laneAt(const Row& row, int y) const {
        return y < laneTop(row, 1) ? 0 : 1 + (y - laneTop(row, 1)) / layout.laneHeight();
    }
    QRect pinButton(const Row& row) const { return {headerWidth - 20, topOf(row) + 2, 18, layout.laneHeight()}; }

    /// On its track's last lane if its own is collapsed; nothing if the track is.
    std::optional<QRectF> areaOf(EventId event) const;

    const Row* rowAt(int y) const;
    std::optional<std::size_t> stepAt(double x) const;

    struct Hit {
        EventId event = kNoEvent; ///< The longest there.
        std::size_t count = 0;
    };
    Hit hitAt(QPoint point) const;

    /// On the critical path or in the prediction.
    const Outlook::Span* spanAt(QPoint point) const;
    /// The time that the user has selected: a range, or a step.
    std::optional<TimeRange> selectedRange() const;

    std::string toolTipAt(QPoint point) const;
};

} // namespace ks
