#include "model/trace/call_activities.h"

#include "model/core/text/pattern.h"
#include "model/core/text/text.h"

#include <algorithm>

namespace ks {
namespace {

/// Whether a sample's looks mostly fell into some times, which are in order and apart. One look is at its row's end.
bool liesMostlyIn(TimeRange sample, const std::vector<TimeRange>& times) {
    if (2 * sample.lengthNs() < 3 * kSamplePeriodNs) sample.beginNs = sample.endNs - 1;
    std::int64_t sharedNs = 0;
    for (auto time = std::ranges::upper_bound(times, sample.beginNs, {}, &TimeRange::endNs);
         time != times.end() && time->beginNs < sample.endNs; ++time)
        sharedNs += std::min(time->endNs, sample.endNs) - std::max(time->beginNs, sample.beginNs);
    return 2 * sharedNs > sample.lengthNs();
}

void extend(std::vector<TimeRange>& times, TimeRange time) {
    if (!times.empty() && time.beginNs <= times.back().endNs)
        times.back().endNs = std::max(times.back().endNs, time.endNs);
    else
        times.push_back(time);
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
        if (activity->second == HostActivity::Allocating) extend(allocating, range);
        if (activity->second == HostActivity::Capturing) extend(capturing, range);
        if (kind == Kind::BeginsCapture && !capturesFromNs) capturesFromNs = range.beginNs;
        if (kind == Kind::EndsCapture && capturesFromNs)
            extend(capturing, {*std::exchange(capturesFromNs, std::nullopt), range.endNs});
    }
    for (Stacks::Sample& sample : samples) {
        const HostActivity shown = liesMostlyIn(sample.range, capturing)    ? HostActivity::Capturing
                                   : liesMostlyIn(sample.range, allocating) ? HostActivity::Allocating
                                                                            : HostActivity::OwnWork;
        sample.activity = std::max(sample.activity, shown);
        if (sample.frame != 0) continue;
        const EventId call = trace.eventAt(thread, sample.range.endNs - 1);
        if (call != kNoEvent && liesMostlyIn(sample.range, {trace.events.range(call)})) sample.frame = stacks.of(call);
    }
}

} // namespace ks
