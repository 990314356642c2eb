#include "model/trace/call_activities.h"

#include "model/core/text/pattern.h"
#include "model/core/text/text.h"
#include "model/trace/time_ranges.h"

#include <algorithm>

namespace ks {
namespace {

/// Whether a sample's looks mostly fell into some times. One look is at its row's end.
bool liesMostlyIn(TimeRange sample, const WindowClock& times) {
    if (2 * sample.lengthNs() < 3 * kSamplePeriodNs) sample.beginNs = sample.endNs - 1;
    return 2 * (times.at(sample.endNs) - times.at(sample.beginNs)) > sample.lengthNs();
}

} // namespace

void addActivitiesOfCalls(const Trace& trace, const Stacks& stacks, TrackId thread, std::span<Stacks::Sample> samples) {
    static const Pattern allocates("Malloc|MemAlloc|HostAlloc|Free|MemMap");
    std::unordered_map<StringId, HostActivity> activities;
    std::vector<TimeRange> allocating, capturing;
    std::optional<std::int64_t> capturesFromNs;
    for (const EventId id : trace.tracks[thread].events) {
        const Kind kind = trace.events.kind[id];
        if (trace.events.role[id] != Role::Launch || kind == Kind::LaunchesKernel) continue;
        const TimeRange range = trace.events.range(id);
        const auto [activity, isNew] = activities.try_emplace(trace.events.name[id]);
        if (isNew && allocates.foundIn(trace.nameOf(id))) activity->second = HostActivity::Allocating;
        if (isNew && contains(trace.nameOf(id), "GraphInstantiate")) activity->second = HostActivity::Capturing;
        if (activity->second == HostActivity::Allocating) addToUnion(allocating, range);
        if (activity->second == HostActivity::Capturing) addToUnion(capturing, range);
        if (kind == Kind::BeginsCapture && !capturesFromNs) capturesFromNs = range.beginNs;
        if (kind == Kind::EndsCapture && capturesFromNs)
            addToUnion(capturing, {*std::exchange(capturesFromNs, std::nullopt), range.endNs});
    }
    const WindowClock whileAllocating(std::move(allocating)), whileCapturing(std::move(capturing));
    for (Stacks::Sample& sample : samples) {
        const HostActivity shown = liesMostlyIn(sample.range, whileCapturing)    ? HostActivity::Capturing
                                   : liesMostlyIn(sample.range, whileAllocating) ? HostActivity::Allocating
                                                                                 : HostActivity::OwnWork;
        sample.activity = std::max(sample.activity, shown);
        if (sample.frame != 0) continue;
        const EventId call = trace.eventAt(thread, sample.range.endNs - 1);
        if (call != kNoEvent && liesMostlyIn(sample.range, WindowClock({trace.events.range(call)})))
            sample.frame = stacks.of(call);
    }
}

} // namespace ks
