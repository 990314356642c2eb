#pragma once

#include "model/trace/trace.h"

namespace ks {

/// Keeps `merged` in order, and apart. Ranges must be added by start.
void addToUnion(std::vector<TimeRange>& merged, TimeRange range);

/// The times that the events of one kind cover: in order, and apart.
std::vector<TimeRange> timesOfKind(const Trace& trace, Kind kind);

/// `sorted` are in order, and apart.
bool holdsTime(const std::vector<TimeRange>& sorted, std::int64_t timeNs);

/// A clock that runs only within some windows, which are in order and apart, so that a slice's length on it is its time
/// in them.
class WindowClock {
public:
    explicit WindowClock(std::vector<TimeRange> windows) : m_windows(std::move(windows)) {
        for (const TimeRange window : m_windows) m_beforeNs.push_back(m_beforeNs.back() + window.lengthNs());
    }

    bool overlaps(TimeRange range) const {
        const auto window = std::ranges::upper_bound(m_windows, range.beginNs, {}, &TimeRange::endNs);
        return window != m_windows.end() && window->overlaps(range.beginNs, range.endNs);
    }

    std::int64_t at(std::int64_t timeNs) const {
        const auto window = std::ranges::upper_bound(m_windows, timeNs, {}, &TimeRange::endNs);
        const std::int64_t withinNs =
            window != m_windows.end() ? std::max(timeNs, window->beginNs) - window->beginNs : 0;
        return m_beforeNs[window - m_windows.begin()] + withinNs;
    }

private:
    std::vector<TimeRange> m_windows;
    std::vector<std::int64_t> m_beforeNs{0};
};

} // namespace ks
