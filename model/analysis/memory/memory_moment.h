#pragma once

#include "model/core/progress.h"
#include "model/trace/memory_history.h"

namespace ks {

/// What one allocator has live at a moment. Its event is that of its largest block.
struct MemoryOwner : MemoryHistory::Allocator {
    double bytes = 0;
    std::size_t blocks = 0; ///< 0 for what was allocated before the history.
    double percent = 0;
};

/// Allocators with the same identity are one owner.
const std::string& identityOf(const MemoryHistory::Allocator& allocator);

/// A device's memory just after one of its changes.
struct MemoryMoment {
    struct Block {
        std::uint64_t address = 0;
        double bytes = 0;
        double madeNs = 0;
        std::optional<double> freedNs; ///< Nothing if it outlives the history.
        std::size_t owner = 0;
        EventId event = kNoEvent;
    };
    struct Segment : MemoryHistory::Segment {
        std::vector<std::size_t> blocks; ///< In the order of addresses.
        double freeBytes = 0, largestFreeBytes = 0;
    };

    MemoryHistory::Point totals;
    std::vector<MemoryOwner> owners; ///< Most bytes first.
    std::vector<Block> blocks;       ///< Largest first.
    /// Those whose blocks pin most free bytes come first. Nothing where the file does not say what was reserved where.
    std::optional<std::vector<Segment>> segments;
};

MemoryMoment momentOf(const MemoryHistory& history, std::size_t change, const Progress& progress = {});

/// Memory that is reserved and free.
struct Fragmentation {
    double freeBytes = 0;
    double largestBytes = 0; ///< In one piece.
    double pinnedBytes = 0;  ///< In segments that hold a block, and so cannot be given back.
};
Fragmentation fragmentationOf(const std::vector<MemoryMoment::Segment>& segments);

} // namespace ks
