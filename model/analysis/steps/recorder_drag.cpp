// The recorder's cost for a call is read off the call itself. With warm caches it is half of what a launch then takes.
// A launch that takes longer found the caches cold, and so did the recorder's code before and after it.

#include "model/analysis/steps/recorder_drag.h"

#include <algorithm>
#include <cmath>

namespace ks {
namespace {

/// The quickest of a hundred; nothing with fewer.
std::optional<double> warmLaunchNs(const Trace& trace, const Dependencies& dependencies) {
    constexpr std::size_t kFewestLaunches = 100;
    std::vector<std::int64_t> lengthsNs;
    for (const HostCall& call : dependencies.calls) {
        if (call.workCount == 1 &&
            trace.events.role[trace.gpuEvents[dependencies.work[call.firstWork]].event] == Role::Kernel)
            lengthsNs.push_back(trace.events.range(call.event).lengthNs());
    }
    if (lengthsNs.size() < kFewestLaunches) return std::nullopt;
    const auto quick = lengthsNs.begin() + static_cast<std::ptrdiff_t>(lengthsNs.size() / kFewestLaunches);
    std::ranges::nth_element(lengthsNs, quick);
    return *quick;
}

double dragOf(const HostCall& call, double lengthNs, double warmNs) {
    constexpr double kWarmShare = 0.5, kColdFactor = 1.1, kLongestCold = 3, kShareWithoutWork = 0.15;
    if (call.workCount == 0) return kShareWithoutWork * warmNs;
    if (call.blocks != HostCall::Blocks::Never) return kWarmShare * warmNs;
    // A graph is launched in about the time of two kernels, and the recorder then notes each of its nodes.
    if (call.workCount > 1) return std::max(0.0, lengthNs - 2 * warmNs);
    return kWarmShare * std::min(lengthNs, warmNs) +
           kColdFactor * (std::clamp(lengthNs, warmNs, kLongestCold * warmNs) - warmNs);
}

std::optional<double> estimateUnrecordedNs(const Interpretation& meaning) {
    const Trace& trace = meaning.trace();
    const Dependencies& dependencies = meaning.dependencies();
    if (!trace.origin.isOurRecording || !meaning.hasSteps() || trace.hasOperators ||
        std::ranges::count(dependencies.isWorking, true) != 1)
        return std::nullopt;
    const std::optional<double> warmNs = warmLaunchNs(trace, dependencies);
    if (!warmNs) return std::nullopt;

    // Drag shortens the step only as far as the GPU then waits for the host, before the host next waits for it.
    const Account& account = meaning.account();
    double owedNs = 0, savedNs = 0;
    std::int64_t busyUntilNs = account.loop.beginNs;
    for (const HostCall& call : dependencies.calls) {
        const TimeRange range = trace.events.range(call.event);
        if (range.beginNs < account.loop.beginNs || range.beginNs >= account.loop.endNs) continue;
        owedNs += dragOf(call, static_cast<double>(range.lengthNs()), *warmNs);
        for (std::uint32_t i = 0; i < call.workCount; ++i) {
            const TimeRange work = dependencies.rangeOf(trace, trace.gpuEvents[dependencies.work[call.firstWork + i]]);
            const bool wasLate = i == 0 && range.endNs + kClockSlackNs > busyUntilNs;
            const double paidNs =
                wasLate ? std::clamp(static_cast<double>(work.beginNs - busyUntilNs), 0.0, owedNs) : 0;
            savedNs += paidNs;
            owedNs -= paidNs;
            busyUntilNs = std::max(busyUntilNs, work.endNs);
        }
        if (call.blocks != HostCall::Blocks::Never) owedNs = 0;
    }
    return account.meanStepNs() - account.perStep(std::llround(savedNs));
}

} // namespace

std::optional<double> unrecordedStepNs(const Interpretation& meaning) {
    return *meaning.remembered("unrecorded step", [&] { return estimateUnrecordedNs(meaning); });
}

} // namespace ks
