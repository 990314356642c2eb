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

/// Looks with no stack are all alike, so one row of them may span several calls and the code between those.
std::vector<Stacks::Sample> cutAtCalls(const std::vector<Stacks::Sample>& samples,
                                       const std::vector<TimeRange>& calls) {
    std::vector<Stacks::Sample> pieces;
    for (Stacks::Sample rest : samples) {
        auto call = std::ranges::upper_bound(calls, rest.range.beginNs, {}, &TimeRange::endNs);
        for (; rest.frame == 0 && call != calls.end() && call->beginNs < rest.range.endNs; ++call) {
            for (const std::int64_t cutNs : {call->beginNs, call->endNs}) {
                if (cutNs <= rest.range.beginNs || cutNs >= rest.range.endNs) continue;
                pieces.emplace_back(rest).range.endNs = cutNs;
                rest.range.beginNs = cutNs;
            }
        }
        pieces.push_back(rest);
    }
    return pieces;
}

} // namespace

void addActivitiesOfCalls(const Trace& trace, const Stacks& stacks, TrackId thread,
                          std::vector<Stacks::Sample>& samples) {
    static const Pattern allocates("Malloc|MemAlloc|HostAlloc|Free|MemMap");
    std::unordered_map<StringId, HostActivity> activities;
    std::vector<TimeRange> allocating, capturing, longCalls;
    std::optional<std::int64_t> capturesFromNs;
    for (const EventId id : trace.tracks[thread].events) {
        const Kind kind = trace.events.kind[id];
        if (trace.events.role[id] != Role::Launch || kind == Kind::LaunchesKernel) continue;
        const TimeRange range = trace.events.range(id);
        const bool isNested = !longCalls.empty() && range.beginNs < longCalls.back().endNs;
        if (range.lengthNs() >= kSamplePeriodNs && !isNested) longCalls.push_back(range);
        const auto [activity, isNew] = activities.try_emplace(trace.events.name[id]);
        if (isNew && allocates.foundIn(trace.nameOf(id))) activity->second = HostActivity::Allocating;
        if (isNew && contains(trace.nameOf(id), "GraphInstantiate")) activity->second = HostActivity::Capturing;
        if (activity->second == HostActivity::Allocating) addToUnion(allocating, range);
        if (activity->second == HostActivity::Capturing) addToUnion(capturing, range);
        if (kind == Kind::BeginsCapture && !capturesFromNs) capturesFromNs = range.beginNs;
        if (kind == Kind::EndsCapture && capturesFromNs)
            addToUnion(capturing, {*std::exchange(capturesFromNs, std::nullopt), range.endNs});
    }
    samples = cutAtCalls(samples, longCalls);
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
