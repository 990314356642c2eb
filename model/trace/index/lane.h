#pragma once

#include "model/core/progress.h"
#include "model/trace/trace.h"

namespace ks {

/// One row of a track: events in time order, under a tree of summaries. Drawing it costs what its pixels cost,
/// whatever the number of events.
class Lane {
public:
    /// One event, or several that lie within one pixel.
    struct Block {
        std::int64_t beginNs = 0;
        std::int64_t endNs = 0;
        float busyNs = 0;
        float longestNs = 0;
        std::uint32_t longest = 0;    ///< A position in this lane.
        StringId name = kEmptyString; ///< The longest event's, here so that colouring needs no other lookup.
    };

    Flat<EventId> events;
    Flat<std::uint32_t> gpuIndices; ///< On a stream: each event's place in Trace::gpuEvents.

    void summarise(const EventColumns& columns, const Progress& progress);

    /// Calls `visit(block, count)` in time order for all that touches `range`.
    template <class Visit>
    void forEachBlock(TimeRange range, std::int64_t pixelNs, Visit visit) const {
        if (!m_levels.empty()) descend(range, pixelNs, m_levels.size() - 1, 0, visit);
    }

private:
    static constexpr std::size_t kLeafEvents = 4;
    static constexpr std::size_t kFanOut = 4;

    /// A copy of an event's columns. A lane's events lie far apart in those, and fetching them was half of a frame.
    struct Slice {
        std::int64_t beginNs, endNs;
        StringId name;
    };

    Block blockAt(std::size_t position) const {
        const Slice& slice = m_slices[position];
        const auto durationNs = static_cast<float>(slice.endNs - slice.beginNs);
        return {slice.beginNs, slice.endNs, durationNs, durationNs, static_cast<std::uint32_t>(position), slice.name};
    }

    template <class Visit>
    void descend(TimeRange range, std::int64_t pixelNs, std::size_t level, std::size_t first, Visit& visit) const {
        const Flat<Block>& nodes = m_levels[level];
        const std::size_t span = kLeafEvents << (2 * level);
        for (std::size_t index = first; index < std::min(first + kFanOut, nodes.size()); ++index) {
            const Block& node = nodes[index];
            if (node.beginNs > range.endNs) return;
            if (node.endNs < range.beginNs) continue;
            const std::size_t end = std::min(events.size(), (index + 1) * span);
            if (node.endNs - node.beginNs <= pixelNs) {
                visit(node, end - index * span);
            } else if (level > 0) {
                descend(range, pixelNs, level - 1, index * kFanOut, visit);
            } else {
                for (std::size_t position = index * span; position < end; ++position) {
                    const Block block = blockAt(position);
                    if (block.beginNs <= range.endNs && block.endNs >= range.beginNs) visit(block, 1);
                }
            }
        }
    }

    Flat<Slice> m_slices;
    std::vector<Flat<Block>> m_levels; ///< Leaves first.
};

} // namespace ks
