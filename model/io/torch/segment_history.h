#pragma once

#include "model/trace/memory_history.h"

#include <map>

namespace ks {

/// What PyTorch's allocator had reserved at any moment. A snapshot lists the last state, so earlier ones are found by
/// undoing changes.
struct SegmentHistory {
    struct Change {
        std::size_t changesLater = 0; ///< How many of the device's changes come after it.
        MemoryHistory::Segment segment;
        bool reserves = false;
        bool isExpandable = false; ///< Such a piece is one with its neighbours.
    };

    std::map<std::uint64_t, std::uint64_t> last; ///< The end of each segment, by its address.
    std::vector<Change> latestFirst;

    std::vector<MemoryHistory::Segment> before(std::size_t lastChanges) const;
};

} // namespace ks
