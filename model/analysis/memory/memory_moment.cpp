#include "model/analysis/memory/memory_moment.h"

#include <algorithm>
#include <map>
#include <span>
#include <unordered_map>

namespace ks {
namespace {

/// The change that made a block, and the one that ends it, if any.
using Lifetime = std::pair<const MemoryHistory::Change*, const MemoryHistory::Change*>;

/// Largest first.
std::vector<Lifetime> liveAfter(std::span<const MemoryHistory::Change> changes, std::size_t moment,
                                const Progress& progress) {
    std::unordered_map<std::uint64_t, Lifetime> live;
    for (std::size_t i = 0; i < changes.size(); ++i) {
        progress.checkCancelAt(i);
        const MemoryHistory::Change& change = changes[i];
        if (i <= moment) {
            if (change.bytes > 0 && change.address != 0) live[change.address] = {&change, nullptr};
            if (change.bytes < 0) live.erase(change.address);
        } else if (const auto found = live.find(change.address); found != live.end() && change.bytes < 0) {
            if (found->second.second == nullptr) found->second.second = &change;
        }
    }
    std::vector<Lifetime> blocks;
    blocks.reserve(live.size());
    for (const auto& entry : live) blocks.push_back(entry.second);
    std::ranges::sort(blocks, {}, [](const Lifetime& block) { return std::pair(-block.first->bytes, block.first); });
    return blocks;
}

void addBlocksAndOwners(const MemoryHistory& history, std::size_t change, MemoryMoment& moment,
                        const Progress& progress) {
    std::map<std::string, MemoryOwner> owners;
    std::vector<const std::string*> identities; // For each block.
    double unownedBytes = moment.totals.allocatedBytes;
    for (const auto& [made, freed] : liveAfter(history.changes, change, progress)) {
        progress.checkCancel();
        const MemoryOwner described{history.allocatorOf(made->origin)};
        auto& [identity, owner] = *owners.try_emplace(identityOf(described), described).first;
        owner.bytes += made->bytes;
        ++owner.blocks;
        unownedBytes -= made->bytes;
        identities.push_back(&identity);
        moment.blocks.push_back({.address = made->address,
                                 .bytes = made->bytes,
                                 .madeNs = made->after.timeNs,
                                 .freedNs = freed != nullptr ? std::optional(freed->after.timeNs) : std::nullopt,
                                 .event = described.event});
    }
    for (auto& entry : owners) moment.owners.push_back(std::move(entry.second));
    const bool lacksAddresses = history.changes[change].address == 0 && history.changes[change].bytes != 0;
    if (unownedBytes > 0)
        moment.owners.push_back(
            {{lacksAddresses ? "(the trace has no addresses)" : "(allocated before the recording)"}, unownedBytes});
    std::ranges::stable_sort(moment.owners, std::greater(), &MemoryOwner::bytes);
    std::map<std::string_view, std::size_t> places;
    for (MemoryOwner& owner : moment.owners) {
        owner.percent = 100 * owner.bytes / std::max(1.0, moment.totals.allocatedBytes);
        places[identityOf(owner)] = &owner - moment.owners.data();
    }
    for (std::size_t i = 0; i < identities.size(); ++i) moment.blocks[i].owner = places.at(*identities[i]);
}

std::vector<MemoryMoment::Segment> filledSegments(const std::vector<MemoryHistory::Segment>& reserved,
                                                  const std::vector<MemoryMoment::Block>& blocks) {
    std::map<std::uint64_t, std::size_t> byAddress;
    for (std::size_t i = 0; i < blocks.size(); ++i) byAddress[blocks[i].address] = i;
    std::vector<MemoryMoment::Segment> segments;
    for (const MemoryHistory::Segment& place : reserved) {
        MemoryMoment::Segment& segment = segments.emplace_back(MemoryMoment::Segment{place});
        double usedUntil = 0; // From the segment's start.
        const auto addGapBefore = [&](std::uint64_t offset) {
            const double gapBytes = std::max(0.0, static_cast<double>(offset) - usedUntil);
            segment.freeBytes += gapBytes;
            segment.largestFreeBytes = std::max(segment.largestFreeBytes, gapBytes);
        };
        for (auto next = byAddress.lower_bound(place.address);
             next != byAddress.end() && next->first - place.address < place.bytes; next = byAddress.erase(next)) {
            addGapBefore(next->first - place.address);
            usedUntil = static_cast<double>(next->first - place.address) + blocks[next->second].bytes;
            segment.blocks.push_back(next->second);
        }
        addGapBefore(place.bytes);
    }
    std::ranges::stable_sort(segments, std::greater(), [](const MemoryMoment::Segment& segment) {
        return std::pair(segment.blocks.empty() ? 0 : segment.freeBytes, segment.freeBytes);
    });
    return segments;
}

} // namespace

const std::string& identityOf(const MemoryHistory::Allocator& allocator) {
    return allocator.event == kNoEvent && !allocator.stack.empty() ? allocator.stack : allocator.name;
}

MemoryMoment momentOf(const MemoryHistory& history, std::size_t change, const Progress& progress) {
    MemoryMoment moment{history.changes.at(change).after};
    addBlocksAndOwners(history, change, moment, progress);
    if (history.segmentsAfter) moment.segments = filledSegments(history.segmentsAfter(change), moment.blocks);
    return moment;
}

Fragmentation fragmentationOf(const std::vector<MemoryMoment::Segment>& segments) {
    Fragmentation all;
    for (const MemoryMoment::Segment& segment : segments) {
        all.freeBytes += segment.freeBytes;
        all.largestBytes = std::max(all.largestBytes, segment.largestFreeBytes);
        all.pinnedBytes += segment.blocks.empty() ? 0 : segment.freeBytes;
    }
    return all;
}

} // namespace ks
