#pragma once

#include "model/analysis/memory/memory_moment.h"
#include "model/trace/trace.h"

namespace ks {

/// One device's memory over time, from a trace or from a snapshot.
struct MemoryProfile {
    using Point = MemoryHistory::Point;
    using Owner = MemoryOwner;

    std::string device;
    bool hasTimes = true;
    std::vector<Point> points; ///< Thinned to a few thousand, which keep the highs and lows.
    Point peak;
    std::size_t peakChange = 0;
    std::optional<double> peakReservedBytes;
    std::vector<Owner> owners; ///< At the peak; most bytes first.
    /// For each of the first few owners, what it holds at each of the points. Empty unless asked for.
    std::vector<std::vector<double>> bands;
    std::shared_ptr<const MemoryHistory> history; ///< For any other moment.
};

/// What is live at the peak and was allocated before the history has an owner of its own.
std::vector<MemoryProfile> profileMemory(std::vector<MemoryHistory> histories, std::size_t bands = 0);

/// One for each device with memory events, GPUs first. `trace` must outlive them.
std::vector<MemoryHistory> historiesOf(const Trace& trace, const Progress& progress = {});
std::vector<MemoryProfile> memoryOfTrace(const Trace& trace, const Progress& progress = {}, std::size_t bands = 0);

} // namespace ks
