#include "model/analysis/host/slice_ranking.h"

#include "model/analysis/summary.h"
#include "model/core/block_sort.h"
#include "model/trace/time_ranges.h"

namespace ks {
namespace {

/// In order, and apart.
std::vector<TimeRange> sliceWindows(const Interpretation& meaning, const Filter& filter) {
    const TimeRange extent = meaning.trace().extent;
    if (filter.step) return {windowOf(meaning, filter)};
    const TimeRange view = filter.range.value_or(TimeRange{extent.beginNs, extent.endNs + 1});
    if (!filter.phase) return {view};
    std::vector<TimeRange> windows;
    for (const Step& step : meaning.steps()) {
        const TimeRange range{std::max(view.beginNs, step.range.beginNs), std::min(view.endNs, step.range.endNs)};
        if (step.phase == filter.phase && range.lengthNs() > 0) addToUnion(windows, range);
    }
    return windows;
}

bool countsIn(const EventColumns& events, EventId id, const WindowClock& clock) {
    return events.role[id] != Role::Instant && events.role[id] != Role::Overhead && clock.overlaps(events.range(id));
}

class SliceAccumulator {
public:
    SliceAccumulator(const Trace& trace, WindowClock clock)
        : m_trace(trace), m_clock(std::move(clock)), m_rowOf(trace.strings.size(), kNoRow) {}

    void addTrack(const Track& track, const Progress& progress) {
        const EventColumns& events = m_trace.events;
        std::size_t seen = 0;
        for (const EventId id : track.events) {
            progress.checkCancelAt(seen++);
            if (!countsIn(events, id, m_clock)) continue;
            const TimeRange range{m_clock.at(events.startNs[id]), m_clock.at(events.endNs(id))};
            advanceTo(range.beginNs);
            open(id, range, &track);
        }
        advanceTo(INT64_MAX);
        m_nowNs = INT64_MIN;
    }

    std::vector<SliceRow> rows;

private:
    static constexpr std::uint32_t kNoRow = UINT32_MAX;

    /// Each moment is the self time of the slice that began last and is still open. That also suits slices that cross.
    void advanceTo(std::int64_t timeNs) {
        while (!m_open.empty()) {
            const auto [row, endNs] = m_open.back();
            const std::int64_t untilNs = std::max(m_nowNs, std::min(endNs, timeNs));
            rows[row].selfNs += untilNs - std::exchange(m_nowNs, untilNs);
            if (endNs > timeNs) break;
            m_open.pop_back();
        }
        m_nowNs = timeNs;
    }

    void open(EventId id, TimeRange range, const Track* track) {
        const StringId name = m_trace.events.name[id];
        if (m_rowOf[name] == kNoRow) {
            m_rowOf[name] = rows.size();
            rows.push_back({.nameId = name, .name = m_trace.strings[name], .longestEvent = id});
            m_covered.emplace_back();
        }
        SliceRow& row = rows[m_rowOf[name]];
        Covered& covered = m_covered[m_rowOf[name]];
        if (covered.track != track) covered = {track, range.beginNs};
        ++row.count;
        row.summedNs += static_cast<double>(m_trace.events.durationNs[id]);
        row.totalNs += std::max<std::int64_t>(0, range.endNs - std::max(range.beginNs, covered.untilNs));
        covered.untilNs = std::max(covered.untilNs, range.endNs);
        if (m_trace.events.durationNs[id] > m_trace.events.durationNs[row.longestEvent]) row.longestEvent = id;
        m_open.emplace_back(m_rowOf[name], range.endNs);
    }

    struct Covered {
        const Track* track = nullptr;
        std::int64_t untilNs = 0;
    };

    const Trace& m_trace;
    WindowClock m_clock;
    std::vector<std::uint32_t> m_rowOf;
    std::vector<Covered> m_covered;
    std::vector<std::pair<std::uint32_t, std::int64_t>> m_open;
    std::int64_t m_nowNs = INT64_MIN;
};

} // namespace

std::vector<SliceRow> rankSlices(const Interpretation& meaning, const Filter& filter, const Progress& progress) {
    const Trace& trace = meaning.trace();
    SliceAccumulator accumulator(trace, WindowClock(sliceWindows(meaning, filter)));
    for (const Track& track : trace.tracks) {
        if (track.kind == TrackKind::Thread) accumulator.addTrack(track, progress);
    }
    std::vector<SliceRow> rows = std::move(accumulator.rows);
    std::erase_if(rows, [&](const SliceRow& row) {
        progress.checkCancel();
        return !filter.name.foundIn(row.name);
    });
    std::int64_t selfNs = 0;
    for (const SliceRow& row : rows) selfNs += row.selfNs;
    for (SliceRow& row : rows) row.selfPercent = percentOf(row.selfNs, selfNs);
    blockSort(
        rows,
        [](const SliceRow& a, const SliceRow& b) { return std::tie(b.selfNs, a.name) < std::tie(a.selfNs, b.name); },
        progress);
    return rows;
}

std::optional<Durations> sliceDurations(const Interpretation& meaning, const Filter& filter, StringId name,
                                        const Progress& progress) {
    const EventColumns& events = meaning.trace().events;
    const WindowClock clock(sliceWindows(meaning, filter));
    std::vector<double> durationsNs;
    for (const Track& track : meaning.trace().tracks) {
        progress.checkCancel();
        if (track.kind != TrackKind::Thread) continue;
        for (const EventId id : track.events) {
            if (events.name[id] == name && countsIn(events, id, clock))
                durationsNs.push_back(static_cast<double>(events.durationNs[id]));
        }
    }
    return describeDurations(std::move(durationsNs));
}

} // namespace ks
