#include "widgets/timeline/track_layout.h"

#include "widgets/timeline/track_names.h"

#include <algorithm>

namespace ks {

TrackLayout::TrackLayout(const Trace& trace, const ZoomIndex& zoom, int laneHeight)
    : m_trace(trace), m_zoom(zoom), m_laneHeight(laneHeight), m_order(trace.trackOrder),
      m_collapsedTracks(trace.tracks.size()), m_isMinor(trace.tracks.size()) {
    // Many tall streams would push the host out of sight.
    constexpr int kMostTallStreams = 6;
    const bool hasFewStreams = std::ranges::count(m_order, TrackKind::Stream, [&](TrackId id) {
                                   return trace.tracks[id].kind;
                               }) <= kMostTallStreams;
    m_streamHeight = hasFewStreams ? 2 * laneHeight - 4 : laneHeight + 4;

    // The lesser counters come last and are hidden at first, so that the streams stay in sight.
    const auto rankOf = [&](TrackId id) {
        const std::optional<Sampling>& sampling = trace.tracks[id].sampling;
        constexpr std::optional<MetricId> kLeading[] = {kReadBytes, kWriteBytes, kTensorPercent};
        return !sampling ? -1 : std::ranges::find(kLeading, sampling->metric) - kLeading;
    };
    for (auto first = m_order.begin(); first != m_order.end();) {
        const auto last =
            std::find_if(first + 1, m_order.end(), [&](TrackId id) { return rankOf(id) < 0 || rankOf(*first) < 0; });
        std::ranges::stable_sort(std::exchange(first, last), last, {}, rankOf);
    }
    for (const TrackId id : m_order) {
        m_collapsedTracks[id] = rankOf(id) > 2;
        m_isMinor[id] = m_collapsedTracks[id] || isBookkeeping(trace, trace.tracks[id]);
    }
    setShowsMinor(minorCount() == m_order.size());
}

std::size_t TrackLayout::minorCount() const { return std::ranges::count(m_isMinor, true); }

void TrackLayout::setShowsMinor(bool shows) {
    m_isHidden = shows ? std::vector<bool>(m_isMinor.size()) : m_isMinor;
    arrange();
}

void TrackLayout::addTrack(std::vector<Row>& rows, TrackId track, bool isPinned) const {
    constexpr int kPadding = 5;
    const bool isCounter = m_trace.tracks[track].kind == TrackKind::Counter;
    const std::size_t lanes = m_collapsedTracks[track] ? 1 : isCounter ? 2 : m_zoom.tracks[track].lanes.size();
    const int laneHeight = m_trace.tracks[track].kind == TrackKind::Stream ? m_streamHeight : m_laneHeight;
    rows.push_back({track, false, isPinned, heightOf(rows),
                    static_cast<int>(lanes - 1) * m_laneHeight + laneHeight + kPadding, isCounter ? 0 : lanes,
                    laneHeight});
}

void TrackLayout::arrange() {
    m_pinnedRows.clear();
    m_scrollingRows.clear();
    for (const TrackId track : m_pinned) addTrack(m_pinnedRows, track, true);
    const std::string* process = nullptr;
    for (const TrackId track : m_order) {
        if (m_isHidden[track] || std::ranges::count(m_pinned, track) > 0) continue;
        if (process == nullptr || *process != m_trace.tracks[track].process) {
            process = &m_trace.tracks[track].process;
            m_scrollingRows.push_back({.track = track,
                                       .isHeading = true,
                                       .top = heightOf(m_scrollingRows),
                                       .height = m_laneHeight + 6,
                                       .firstLaneHeight = m_laneHeight});
        }
        if (!m_collapsedProcesses[*process]) addTrack(m_scrollingRows, track, false);
    }
    m_rowOf.assign(m_trace.tracks.size(), nullptr);
    for (const auto* rows : {&m_pinnedRows, &m_scrollingRows}) {
        for (const Row& row : *rows) {
            if (!row.isHeading) m_rowOf[row.track] = &row;
        }
    }
}

std::span<const TrackLayout::Row> TrackLayout::rowsBetween(const std::vector<Row>& rows, int top, int bottom) {
    const auto first = std::ranges::partition_point(rows, [&](const Row& row) { return row.top + row.height <= top; });
    return {first, std::partition_point(first, rows.end(), [&](const Row& row) { return row.top < bottom; })};
}

bool TrackLayout::canCollapse(const Row& row) const {
    return row.isHeading || m_zoom.tracks[row.track].lanes.size() != 1;
}

bool TrackLayout::isCollapsed(const Row& row) const {
    return row.isHeading ? m_collapsedProcesses.at(m_trace.tracks[row.track].process) : m_collapsedTracks[row.track];
}

void TrackLayout::toggleCollapsed(Row row) {
    if (row.isHeading)
        m_collapsedProcesses[m_trace.tracks[row.track].process] = !isCollapsed(row);
    else
        m_collapsedTracks[row.track] = !isCollapsed(row);
    arrange();
}

void TrackLayout::togglePinned(TrackId track) {
    if (std::erase(m_pinned, track) == 0) m_pinned.push_back(track);
    arrange();
}

void TrackLayout::reveal(TrackId track, std::size_t lane) {
    if (rowOf(track) != nullptr && lane < rowOf(track)->lanes) return;
    m_collapsedProcesses[m_trace.tracks[track].process] = false;
    m_collapsedTracks[track] = false;
    m_isHidden[track] = false;
    arrange();
}

void TrackLayout::move(Row moved, Row target) {
    if (moved.isPinned != target.isPinned) return;
    std::vector<TrackId>& order = moved.isPinned ? m_pinned : m_order;
    const auto blockOf = [&](const Row& row) {
        auto first = std::ranges::find(order, row.track);
        auto last = first + 1;
        const auto sameProcess = [&](TrackId other) {
            return moved.isHeading && m_trace.tracks[other].process == m_trace.tracks[row.track].process;
        };
        while (first != order.begin() && sameProcess(*(first - 1))) --first;
        while (last != order.end() && sameProcess(*last)) ++last;
        return std::pair(first, last);
    };
    const auto [first, last] = blockOf(moved);
    const auto [targetFirst, targetLast] = blockOf(target);
    if (targetFirst < first)
        std::rotate(targetFirst, first, last);
    else if (targetFirst > first)
        std::rotate(first, last, targetLast);
    arrange();
}

} // namespace ks
