#include "model/trace/index/lane.h"

namespace ks {
namespace {

template <class BlockAt>
Flat<Lane::Block> mergeGroups(std::size_t count, std::size_t groupSize, BlockAt blockAt, const Progress& progress) {
    Flat<Lane::Block> merged;
    merged.reserve((count + groupSize - 1) / groupSize);
    for (std::size_t i = 0; i < count; ++i) {
        progress.checkCancelAt(i);
        const Lane::Block next = blockAt(i);
        if (i % groupSize == 0) {
            merged.push_back(next);
            continue;
        }
        Lane::Block& group = merged.back();
        const Lane::Block& longer = next.longestNs > group.longestNs ? next : group;
        group = {group.beginNs,
                 std::max(group.endNs, next.endNs),
                 group.busyNs + next.busyNs,
                 longer.longestNs,
                 longer.longest,
                 longer.name};
    }
    return merged;
}

} // namespace

void Lane::summarise(const EventColumns& columns, const Progress& progress) {
    if (events.empty()) return;
    events.shrink_to_fit();
    m_slices.reserve(events.size());
    for (const EventId id : events) {
        progress.checkCancelAt(m_slices.size());
        m_slices.push_back({columns.startNs[id], columns.endNs(id), columns.name[id]});
    }
    m_levels.push_back(mergeGroups(events.size(), kLeafEvents, [&](std::size_t i) { return blockAt(i); }, progress));
    while (m_levels.back().size() > kFanOut) {
        const Flat<Block>& below = m_levels.back();
        m_levels.push_back(mergeGroups(below.size(), kFanOut, [&](std::size_t i) { return below[i]; }, progress));
    }
}

} // namespace ks
