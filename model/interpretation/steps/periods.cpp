#include "model/interpretation/steps/periods.h"

#include "model/core/statistics.h"

#include <algorithm>
#include <map>

namespace ks {
namespace {

/// Queued work that waits this long on an idle device is behind work that the trace does not show.
constexpr std::int64_t kHiddenWorkNs = 200'000;
/// Less GPU work than this share of a step's, between two steps, does not part them.
constexpr double kOtherWorkShare = 0.25;

struct OwnWork {
    GpuIndex first = kNoWork;
    std::int64_t endNs = INT64_MIN;
    // Of the work of no step that ran since the step before began.
    std::int64_t otherNs = 0, otherEndNs = INT64_MIN;
};

std::vector<OwnWork> ownWorkOf(const StepEvidence& evidence, Steps& steps) {
    const Trace& trace = evidence.trace;
    std::vector<OwnWork> own(steps.all.size());
    std::int64_t otherNs = 0, otherEndNs = INT64_MIN;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (!trace.isPlaced(gpu.event)) continue;
        const TimeRange range = evidence.dependencies.rangeOf(trace, gpu);
        const std::int32_t step = steps.ofGpuEvent[trace.indexOf(gpu)];
        if (step == kOutsideSteps) {
            otherNs += range.lengthNs();
            otherEndNs = std::max(otherEndNs, range.endNs);
            continue;
        }
        if (own[step].first == kNoWork)
            own[step] = {static_cast<GpuIndex>(trace.indexOf(gpu)), INT64_MIN, std::exchange(otherNs, 0),
                         std::min(otherEndNs, range.beginNs)};
        own[step].endNs = std::max(own[step].endNs, range.endNs);
        steps.all[step].gpuTimeNs += trace.events.durationNs[gpu.event];
    }
    return own;
}

/// When the device came to a step's work, if that stood in a queue; a few short events on other streams may pass it.
std::int64_t endOfHiddenWork(const StepEvidence& evidence, const Step& step, GpuIndex first) {
    constexpr double kPassingShare = 0.05;
    const Trace& trace = evidence.trace;
    std::int64_t foundNs = INT64_MIN, busyUntilNs = INT64_MIN, passedNs = 0;
    for (GpuIndex i = first; i < trace.gpuEvents.size() &&
                             static_cast<double>(passedNs) <= kPassingShare * static_cast<double>(step.gpuTimeNs);
         ++i) {
        const GpuEvent& gpu = trace.gpuEvents[i];
        const TimeRange range = evidence.dependencies.rangeOf(trace, gpu);
        if (gpu.launch != kNoEvent &&
            (evidence.dependencies.previous[i] == kNoWork || evidence.dependencies.previous[i] < first)) {
            // A copy's call may block for all of the wait; a kernel's is slow only while it loads its code.
            const bool isCopy = trace.events.role[gpu.event] == Role::Memcpy;
            const std::int64_t calledNs = isCopy ? trace.events.startNs[gpu.launch] : trace.events.endNs(gpu.launch);
            if (range.beginNs - std::max(calledNs, busyUntilNs) > kHiddenWorkNs + (isCopy ? range.lengthNs() : 0))
                foundNs = range.beginNs;
        }
        busyUntilNs = std::max(busyUntilNs, range.endNs);
        passedNs += range.lengthNs();
    }
    return foundNs;
}

void orderPhases(Steps& steps) {
    std::map<Phase, std::int64_t> timesNs;
    for (const Step& step : steps.all) timesNs[step.phase] += step.period.lengthNs();
    for (const auto& entry : timesNs) steps.phases.push_back(entry.first);
    std::ranges::stable_sort(steps.phases, {},
                             [&](Phase phase) { return std::pair(phase == Phase::Other, -timesNs[phase]); });
}

} // namespace

void measurePeriods(const StepEvidence& evidence, Steps& steps) {
    const std::vector<OwnWork> own = ownWorkOf(evidence, steps);
    std::vector<double> lengthsNs;
    lengthsNs.reserve(steps.all.size());
    for (const Step& step : steps.all)
        lengthsNs.push_back(static_cast<double>(std::max(step.range.lengthNs(), step.gpuTimeNs)));
    // The profiler's markers follow one another, so a gap is time that it did not record. Elsewhere a gap is the
    // program's own, until it is so long that the program must have been waiting for a request.
    const double longestGapNs = (steps.source == StepSource::Markers ? 2 : 20) * median(lengthsNs);
    const bool anyWorks = std::ranges::any_of(own, [](const OwnWork& work) { return work.first != kNoWork; });
    std::int64_t previousEndNs = INT64_MIN;
    for (std::size_t i = 0; i < steps.all.size(); ++i) {
        Step& step = steps.all[i];
        if (anyWorks && own[i].first == kNoWork) step.phase = Phase::Other;
        step.followsPrevious =
            i > 0 && step.phase != Phase::Prefill && step.phase != Phase::Other &&
            steps.all[i - 1].phase != Phase::Other &&
            static_cast<double>(own[i].otherNs) <= kOtherWorkShare * static_cast<double>(step.gpuTimeNs) &&
            (step.phase == Phase::Decode || static_cast<double>(step.range.beginNs - previousEndNs) <= longestGapNs);
        std::int64_t beginNs = previousEndNs;
        if (!step.followsPrevious) beginNs = std::max({beginNs, step.range.beginNs, own[i].otherEndNs});
        if (!step.followsPrevious && own[i].first != kNoWork)
            beginNs = std::max(beginNs, endOfHiddenWork(evidence, step, own[i].first));
        previousEndNs = std::max({beginNs, step.range.endNs, own[i].endNs});
        step.period = {beginNs, previousEndNs};
    }
    orderPhases(steps);
    const auto first = std::ranges::find_if(steps.all, [](const Step& step) { return step.phase != Phase::Other; });
    if (first != steps.all.end())
        steps.startupNs = std::max<std::int64_t>(0, first->range.beginNs - evidence.trace.activity.beginNs);
}

} // namespace ks
