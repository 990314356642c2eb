#pragma once

#include "model/trace/index/zoom_index.h"

#include <QString>

namespace ks {

/// Which rows the timeline has, and where: the tracks as the user has collapsed, pinned and ordered them.
class TrackLayout {
public:
    struct Row {
        TrackId track = 0; ///< For a process's heading, its first track.
        bool isHeading = false;
        bool isPinned = false;
        int top = 0; ///< Within the pinned part, or within the scrolling part.
        int height = 0;
        std::size_t lanes = 0;
        int firstLaneHeight = 0; ///< A stream's is tall. Its further lanes have only the kernels that overlap.
    };

    TrackLayout(const Trace& trace, const ZoomIndex& zoom, int laneHeight);

    int laneHeight() const { return m_laneHeight; }
    const std::vector<Row>& pinnedRows() const { return m_pinnedRows; }
    const std::vector<Row>& scrollingRows() const { return m_scrollingRows; }
    static int heightOf(const std::vector<Row>& rows) {
        return rows.empty() ? 0 : rows.back().top + rows.back().height;
    }

    /// The rows that reach into [top, bottom).
    static std::span<const Row> rowsBetween(const std::vector<Row>& rows, int top, int bottom);

    /// Null while its process is collapsed.
    const Row* rowOf(TrackId track) const { return m_rowOf[track]; }

    bool canCollapse(const Row& row) const;
    bool isCollapsed(const Row& row) const;
    void toggleCollapsed(Row row);
    void togglePinned(TrackId track);

    /// The lesser counters, and the tracks that hold only the profiler's own events. They are hidden at first.
    std::size_t minorCount() const;
    void setShowsMinor(bool shows);
    /// Opens whatever hides this lane.
    void reveal(TrackId track, std::size_t lane);

    /// Puts a track, or a heading's whole process, where `target` is.
    void move(Row moved, Row target);

private:
    void arrange();
    void addTrack(std::vector<Row>& rows, TrackId track, bool isPinned) const;

    const Trace& m_trace;
    const ZoomIndex& m_zoom;
    int m_laneHeight, m_streamHeight;
    std::vector<TrackId> m_order, m_pinned;
    std::vector<bool> m_collapsedTracks, m_isMinor, m_isHidden;
    std::map<std::string, bool> m_collapsedProcesses;
    std::vector<Row> m_pinnedRows, m_scrollingRows;
    std::vector<const Row*> m_rowOf;
};

} // namespace ks
