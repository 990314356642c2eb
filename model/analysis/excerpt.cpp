#include "model/analysis/excerpt.h"

namespace ks {

Excerpt excerptOf(const Interpretation& meaning, const Filter& filter, const Progress& progress) {
    const Trace& trace = meaning.trace();
    if (trace.origin.hasNoTimes) throw Error("{}: has no timestamps, so it cannot be cut", trace.source);
    Excerpt excerpt{.window = windowOf(meaning, filter)};
    excerpt.beginNs.assign(trace.tracks.size(), excerpt.window.beginNs);
    const EventColumns& events = trace.events;
    const auto touches = [&](EventId id) { return excerpt.window.overlaps(events.startNs[id], events.endNs(id)); };
    std::vector<bool> kept(events.size()), climbed(events.size());
    for (EventId id = 0; id < events.size(); ++id) {
        progress.checkCancelAt(id);
        kept[id] = events.role[id] != Role::Hidden && trace.isPlaced(id) && touches(id);
    }
    const auto keepWithOperators = [&](EventId innermost) {
        for (EventId id = innermost; id != kNoEvent && !climbed[id]; id = trace.parents[id]) {
            climbed[id] = true;
            if (events.role[id] != Role::Launch && events.role[id] != Role::Operator) continue;
            kept[id] = true;
            std::int64_t& beginNs = excerpt.beginNs[events.track[id]];
            if (touches(id)) beginNs = std::min(beginNs, events.startNs[id]);
        }
    };
    for (const GpuEvent& gpu : trace.gpuEvents) {
        progress.checkCancel();
        const bool isOfStep =
            !filter.range && filter.step && meaning.stepOf(gpu) == static_cast<std::int32_t>(*filter.step);
        if (!kept[gpu.event] && !isOfStep) continue;
        kept[gpu.event] = true;
        keepWithOperators(gpu.launch);
        keepWithOperators(gpu.launcher);
        if (gpu.launch != kNoEvent && !touches(gpu.launch)) ++excerpt.earlyLaunches;
    }
    for (EventId id = 0; id < events.size(); ++id) {
        if (!kept[id]) continue;
        excerpt.events.push_back(id);
        if (events.role[id] != Role::Overhead && excerpt.rangeOf(trace, id) != events.range(id)) ++excerpt.cutSlices;
    }
    if (excerpt.events.empty()) throw Error("{}: has no event in that range", trace.source);
    return excerpt;
}

} // namespace ks
