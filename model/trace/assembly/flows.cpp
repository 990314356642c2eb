// Turns flow events into arrows between slices.
#include "model/core/block_sort.h"
#include "model/core/parallel.h"
#include "model/trace/assembly/assembly.h"

namespace ks {
namespace {

using Point = RawTrace::FlowPoint;
using Phase = RawTrace::FlowPhase;

EventId boundEvent(const Trace& trace, const Point& point) {
    if (point.phase != Phase::EndBefore) return trace.eventAt(point.track, point.timeNs);
    const std::span<const EventId> sorted = trace.tracks[point.track].events;
    const auto next =
        std::ranges::lower_bound(sorted, point.timeNs, {}, [&](EventId id) { return trace.events.startNs[id]; });
    return next == sorted.end() ? kNoEvent : *next;
}

/// `points` share an id. Files reuse ids, so each start begins a new chain.
void chain(const Trace& trace, std::span<Point> points, std::vector<Flow>& flows) {
    if (points.size() < 2) return;
    // With clocks out of step, a lone flow's end can come before its start.
    if (points.size() == 2 && points[1].phase == Phase::Start) std::swap(points[0], points[1]);
    EventId previous = kNoEvent;
    for (const Point& point : points) {
        const EventId event = boundEvent(trace, point);
        if (point.phase != Phase::Start && previous != kNoEvent && event != kNoEvent && event != previous) {
            flows.push_back({previous, event});
        }
        if (point.phase == Phase::Start || point.phase == Phase::Step) previous = event;
    }
}

} // namespace

void resolveFlows(Assembly& assembly) {
    Flat<Point> points = std::move(assembly.raw.flowPoints);
    // Merged ranks repeat their flows' ids too. A stream whose launcher is unknown could not be told which is meant.
    const auto isUnscopedStream = [&](TrackId id) {
        return assembly.trace.tracks[id].kind == TrackKind::Stream && assembly.scopes[id].launcher == kEmptyString;
    };
    if (!assembly.raw.scopes.empty() && std::ranges::none_of(assembly.trace.trackOrder, isUnscopedStream)) {
        for (Point& point : points) point.key += std::uint64_t{assembly.scopes[point.track].launcher} << 40;
    }
    const auto order = [](const Point& point) { return std::tie(point.key, point.timeNs, point.phase); };
    blockSort(points, [&](const Point& a, const Point& b) { return order(a) < order(b); }, assembly.progress);

    constexpr std::size_t kPart = 1 << 16;
    std::vector<std::size_t> bounds{0};
    while (bounds.back() < points.size()) {
        std::size_t end = std::min(bounds.back() + kPart, points.size());
        while (end < points.size() && points[end].key == points[end - 1].key) ++end;
        bounds.push_back(end);
    }
    std::vector<std::vector<Flow>> parts(bounds.size() - 1);
    parallelFor(parts.size(), [&](std::size_t part) {
        assembly.progress.checkCancel();
        for (std::size_t first = bounds[part], last = first; first < bounds[part + 1]; first = last) {
            while (last < bounds[part + 1] && points[last].key == points[first].key) ++last;
            chain(assembly.trace, std::span(points).subspan(first, last - first), parts[part]);
        }
    });
    for (const std::vector<Flow>& part : parts)
        assembly.trace.flows.insert(assembly.trace.flows.end(), part.begin(), part.end());
}

} // namespace ks
