#pragma once

#include "model/core/progress.h"
#include "model/core/table.h"
#include "model/trace/trace.h"

namespace ks {

/// One device's memory over time, from a trace or from a snapshot.
struct MemoryProfile {
    struct Point {
        double timeNs = 0; ///< From the start; in a snapshot with no times, the event's number.
        double allocatedBytes = 0;
        std::optional<double> reservedBytes;
    };
    /// What is live at the peak, by who allocated it.
    struct Owner {
        std::string name;
        std::string stack; ///< The innermost frame first.
        double bytes = 0;
        std::size_t blocks = 0;
        double percent = 0;
        EventId event = kNoEvent; ///< In a trace: the operator that made its largest block.
    };
    std::string device;
    bool hasTimes = true;
    std::vector<Point> points; ///< Thinned to a few thousand, which keep the highs and lows.
    Point peak;
    std::optional<double> peakReservedBytes;
    std::vector<Owner> owners; ///< Most bytes first.
};

/// What both sources record: a block is allocated or freed.
struct MemoryChange {
    MemoryProfile::Point after;
    std::uint64_t address = 0;
    double bytes = 0;       ///< Negative for a free.
    std::size_t origin = 0; ///< What `describe` needs to name its owner.
};

/// `changes` are in time order. What is live at the peak and was allocated before them has an owner of its own.
MemoryProfile profileMemory(std::string device, const std::vector<MemoryChange>& changes,
                            const std::function<MemoryProfile::Owner(std::size_t origin)>& describe);

/// One for each device with memory events, GPUs first.
std::vector<MemoryProfile> memoryOfTrace(const Trace& trace, const Progress& progress = {});

const std::vector<Column<MemoryProfile::Owner>>& memoryOwnerColumns();
/// "Peak 1.2 GB allocated, 12 ms in; 1.5 GB reserved."
std::string describePeak(const MemoryProfile& profile);

} // namespace ks
