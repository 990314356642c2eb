#pragma once

#include "model/trace/events.h"

#include <functional>
#include <optional>
#include <string>

namespace ks {

/// One device's allocations and frees, from a trace or from a snapshot.
struct MemoryHistory {
    struct Point {
        double timeNs = 0; ///< From the start; in a snapshot with no times, the event's number.
        double allocatedBytes = 0;
        std::optional<double> reservedBytes;
    };
    struct Change {
        Point after;
        std::uint64_t address = 0;
        double bytes = 0;       ///< Negative for a free.
        std::size_t origin = 0; ///< What `allocatorOf` needs.
    };
    /// Who allocated a block.
    struct Allocator {
        std::string name;
        std::string stack;        ///< The innermost frame first.
        EventId event = kNoEvent; ///< In a trace: the operator.
    };

    /// Addresses that the allocator has reserved in one piece. No block lies across two.
    struct Segment {
        std::uint64_t address = 0, bytes = 0;
    };

    std::string device;
    bool hasTimes = true;
    std::vector<Change> changes; ///< In time order; at least one.
    /// Works it out on demand, since few blocks are ever asked about.
    std::function<Allocator(std::size_t origin)> allocatorOf;
    /// After one of the changes, in the order of addresses. Null where the file does not say.
    std::function<std::vector<Segment>(std::size_t change)> segmentsAfter;
};

} // namespace ks
