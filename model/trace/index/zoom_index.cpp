#include "model/trace/index/zoom_index.h"

#include "model/core/block_sort.h"
#include "model/core/parallel.h"

#include <cmath>
#include <set>

namespace ks {

CounterIndex::CounterIndex(std::span<const CounterSample> samples) {
    for (const CounterSample& sample : samples) {
        least = std::min(least, sample.value);
        most = std::max(most, sample.value);
    }
    for (std::size_t count = samples.size(); count > kFanOut; count = m_levels.back().size()) {
        std::vector<Extremes> level((count + kFanOut - 1) / kFanOut);
        for (std::size_t i = 0; i < count; ++i) level[i / kFanOut].add(at(samples, m_levels.size(), i));
        m_levels.push_back(std::move(level));
    }
}

CounterIndex::Extremes CounterIndex::between(std::span<const CounterSample> samples, std::size_t first,
                                             std::size_t last) const {
    Extremes result;
    std::size_t end = last + 1;
    for (std::size_t level = 0; first < end; ++level, first /= kFanOut, end /= kFanOut) {
        const auto take = [&](std::size_t i) { result.add(at(samples, level, i)); };
        while (first < end && (first % kFanOut != 0 || level == m_levels.size())) take(first++);
        while (first < end && end % kFanOut != 0) take(--end);
    }
    return result;
}

ZoomIndex::ZoomIndex(const Trace& trace, const Progress& progress)
    : tracks(trace.tracks.size()), laneOf(trace.events.size()) {
    parallelFor(tracks.size() + 1, [&](std::size_t task) {
        if (task == 0)
            indexArrows(trace, progress);
        else
            indexTrack(trace, task - 1, progress);
    });
    measureActivity(trace);
}

void ZoomIndex::indexTrack(const Trace& trace, TrackId id, const Progress& progress) {
    const Track& track = trace.tracks[id];
    std::vector<Lane>& lanes = tracks[id].lanes;
    std::vector<std::int64_t> freeFromNs;
    std::size_t seen = 0;
    for (const EventId event : track.events) {
        progress.checkCancelAt(seen++);
        // Async operations only overlap; they do not own one another.
        const bool isNested = trace.parents[event] != kNoEvent && track.kind != TrackKind::Async;
        std::size_t lane = isNested ? std::min<std::size_t>(laneOf[trace.parents[event]] + 1, kMostLanes - 1) : 0;
        while (lane < std::min(lanes.size(), kMostLanes - 1) && freeFromNs[lane] > trace.events.startNs[event]) ++lane;
        if (lane == lanes.size()) {
            lanes.emplace_back();
            freeFromNs.emplace_back();
        }
        laneOf[event] = lane;
        freeFromNs[lane] = trace.events.endNs(event);
        lanes[lane].events.push_back(event);
        if (track.kind == TrackKind::Stream)
            lanes[lane].gpuIndices.push_back(trace.gpuEventOf(event) - trace.gpuEvents.data());
    }
    for (Lane& lane : lanes) lane.summarise(trace.events, progress);
    progress.checkCancel();
    tracks[id].counter = CounterIndex(track.samples);
}

void ZoomIndex::indexArrows(const Trace& trace, const Progress& progress) {
    for (const GpuEvent& gpu : trace.gpuEvents) {
        progress.checkCancelAt(trace.indexOf(gpu));
        if (gpu.launch != kNoEvent) m_byOrigin.push_back({gpu.launch, gpu.event});
        if (gpu.launcher != kNoEvent)
            m_byOrigin.push_back({gpu.launcher, gpu.launch != kNoEvent ? gpu.launch : gpu.event});
    }
    m_byOrigin.insert(m_byOrigin.end(), trace.flows.begin(), trace.flows.end());
    const auto ends = [](const Flow& flow) { return std::pair(flow.from, flow.to); };
    std::erase_if(m_byOrigin, [&](const Flow& flow) { return !trace.isPlaced(flow.from) || !trace.isPlaced(flow.to); });
    blockSort(m_byOrigin, [&](const Flow& a, const Flow& b) { return ends(a) < ends(b); }, progress);
    m_byOrigin.erase(std::ranges::unique(m_byOrigin, {}, ends).begin(), m_byOrigin.end());
    progress.checkCancel();
    m_byOrigin.shrink_to_fit();
    m_byTarget = m_byOrigin;
    blockSort(m_byTarget, [](const Flow& a, const Flow& b) { return a.to < b.to; }, progress);
}

void ZoomIndex::measureActivity(const Trace& trace) {
    constexpr std::size_t kParts = 2048;
    activity.assign(kParts, 0);
    const double partNs = std::max(1.0, static_cast<double>(trace.extent.lengthNs())) / kParts;
    const auto partAt = [&](std::int64_t timeNs) {
        return static_cast<double>(timeNs - trace.extent.beginNs) / partNs;
    };
    for (const TrackId id : trace.trackOrder) {
        if (trace.tracks[id].kind != (trace.gpuEvents.empty() ? TrackKind::Thread : TrackKind::Stream)) continue;
        for (const Lane& lane : tracks[id].lanes) {
            lane.forEachBlock(
                trace.extent, static_cast<std::int64_t>(partNs), [&](const Lane::Block& block, std::size_t) {
                    const double from = partAt(block.beginNs), to = partAt(block.endNs);
                    if (to <= from) return;
                    const double density = block.busyNs / partNs / (to - from);
                    for (auto part = static_cast<std::size_t>(from); part < kParts && static_cast<double>(part) < to;
                         ++part) {
                        activity[part] += static_cast<float>(density * (std::min(to, static_cast<double>(part + 1)) -
                                                                        std::max(from, static_cast<double>(part))));
                    }
                });
        }
    }
    const float full =
        trace.gpuEvents.empty() ? std::max(1.0F, std::ranges::max(activity)) : static_cast<float>(trace.devices.size());
    for (float& share : activity) share = std::min(1.0F, share / full);
}

std::vector<Flow> ZoomIndex::arrowsThrough(EventId event, std::size_t limit) const {
    std::vector<Flow> arrows;
    std::set<EventId> visited{event};
    for (const bool forward : {false, true}) {
        for (std::vector<EventId> pending{event}; !pending.empty();) {
            const EventId current = pending.back();
            pending.pop_back();
            for (const Flow& arrow : std::ranges::equal_range(forward ? m_byOrigin : m_byTarget, current, {},
                                                              forward ? &Flow::from : &Flow::to)) {
                if (arrows.size() == limit) return arrows;
                arrows.push_back(arrow);
                if (visited.insert(forward ? arrow.to : arrow.from).second)
                    pending.push_back(forward ? arrow.to : arrow.from);
            }
        }
    }
    return arrows;
}

} // namespace ks
