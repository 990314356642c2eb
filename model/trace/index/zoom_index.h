#pragma once

#include "model/core/progress.h"
#include "model/trace/index/lane.h"

#include <cmath>

namespace ks {

/// A counter's least and largest value between any two samples, in logarithmic time.
class CounterIndex {
public:
    CounterIndex() = default;
    explicit CounterIndex(std::span<const CounterSample> samples);

    struct Extremes {
        double least = HUGE_VAL, most = -HUGE_VAL; ///< So where none is known.
        void add(const Extremes& other) { *this = {std::fmin(least, other.least), std::fmax(most, other.most)}; }
    };
    /// Of the samples first..last, inclusive.
    Extremes between(std::span<const CounterSample> samples, std::size_t first, std::size_t last) const;

    double least = 0, most = 0;

private:
    static constexpr std::size_t kFanOut = 8;
    Extremes at(std::span<const CounterSample> samples, std::size_t level, std::size_t index) const {
        return level == 0 ? Extremes{samples[index].value, samples[index].value} : m_levels[level - 1][index];
    }

    std::vector<std::vector<Extremes>> m_levels;
};

/// All that the timeline needs beyond the trace. Immutable once built.
class ZoomIndex {
public:
    /// Events nested or overlapping deeper than this share the last lane.
    static constexpr std::size_t kMostLanes = 1000;

    ZoomIndex(const Trace& trace, const Progress& progress);

    struct TrackIndex {
        std::vector<Lane> lanes;
        CounterIndex counter;
    };
    std::vector<TrackIndex> tracks; ///< By TrackId.
    Flat<std::uint16_t> laneOf;     ///< By EventId.

    /// For equal parts of the trace, the share of each that the devices were busy; the host, where there are none.
    std::vector<float> activity;

    /// The arrows that lead to `event` and those that follow from it: operator to launch to kernel, and the file's
    /// flows.
    std::vector<Flow> arrowsThrough(EventId event, std::size_t limit) const;

private:
    void indexTrack(const Trace& trace, TrackId id, const Progress& progress);
    void indexArrows(const Trace& trace, const Progress& progress);
    void measureActivity(const Trace& trace);

    Flat<Flow> m_byOrigin, m_byTarget;
};

} // namespace ks
