#include "model/io/torch/segment_history.h"

namespace ks {
namespace {

using SegmentEnds = std::map<std::uint64_t, std::uint64_t>;

void releaseAddresses(SegmentEnds& ends, std::uint64_t begin, std::uint64_t end) {
    const auto after = ends.upper_bound(begin);
    if (after == ends.begin() || std::prev(after)->second <= begin) return;
    const auto [first, last] = *std::prev(after);
    ends.erase(first);
    if (first < begin) ends[first] = begin;
    if (end < last) ends[end] = last;
}

void expandAddresses(SegmentEnds& ends, std::uint64_t begin, std::uint64_t end) {
    if (const auto next = ends.extract(end)) end = next.mapped();
    const auto after = ends.lower_bound(begin);
    if (after != ends.begin() && std::prev(after)->second == begin) begin = std::prev(after)->first;
    ends[begin] = end;
}

} // namespace

std::vector<MemoryHistory::Segment> SegmentHistory::before(std::size_t lastChanges) const {
    SegmentEnds ends = last;
    for (const Change& change : latestFirst) {
        if (change.changesLater >= lastChanges) break;
        const std::uint64_t begin = change.segment.address, end = begin + change.segment.bytes;
        if (change.reserves)
            releaseAddresses(ends, begin, end);
        else if (change.isExpandable)
            expandAddresses(ends, begin, end);
        else
            ends[begin] = end;
    }
    std::vector<MemoryHistory::Segment> segments;
    for (const auto& [begin, end] : ends) segments.push_back({begin, end - begin});
    return segments;
}

} // namespace ks
