#include "model/trace/excerpt.h"

namespace ks {

TimeRange Excerpt::rangeOf(const Trace& trace, EventId event) const {
    const TimeRange whole = trace.events.range(event);
    if (isGpuWork(trace.events.role[event]) || !window.overlaps(whole.beginNs, whole.endNs)) return whole;
    return {std::max(whole.beginNs, beginNs[trace.events.track[event]]), std::min(whole.endNs, window.endNs)};
}

} // namespace ks
