#include "profiler/watch/explanation.h"

#include "model/analysis/code/activity_words.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"

#include <fmt/core.h>

#include <algorithm>

namespace ks {
namespace {

std::string timeText(std::int64_t ns) { return formatTime(static_cast<double>(ns)); }

WatchEvent eventAt(std::string kind, std::string message, const std::optional<ProgramLine>& line) {
    return {std::move(kind), std::move(message), line ? line->file : "", line ? line->number : 0};
}

/// ", while `train.py:15` collects garbage".
std::string describeDoing(const HostDoing& doing) {
    if (!doing.isKnown) return {};
    return fmt::format(", while {} {}", doing.line ? '`' + doing.line->place() + '`' : "the program",
                       wordsFor(doing.activity).doing);
}

std::optional<ProgramLine> usersLineOf(const Stacks& stacks, FrameIndex frame) {
    return stacks.frames[frame].usersLine != 0 ? std::optional(stacks.usersLineOf(frame)) : std::nullopt;
}

std::int64_t waitingNsIn(const Trace& trace, TrackId thread, TimeRange range) {
    std::int64_t totalNs = 0;
    for (const EventId id : trace.tracks[thread].events) {
        const TimeRange call = trace.events.range(id);
        if (trace.events.role[id] == Role::Launch && contains(trace.nameOf(id), "Synchronize"))
            totalNs +=
                std::max<std::int64_t>(0, std::min(range.endNs, call.endNs) - std::max(range.beginNs, call.beginNs));
    }
    return totalNs;
}

} // namespace

HostDoing hostDoingIn(const Trace& trace, const Stacks& stacks, const std::string& processId, TimeRange range) {
    // Of the process's threads, the one with most samples is the one that runs the loop.
    TrackId thread = 0;
    for (const auto& [track, samples] : stacks.samples) {
        const bool isOwn = trace.strings[trace.tracks[track].processId] == processId;
        if (isOwn && (thread == 0 || samples.size() > stacks.samples.at(thread).size())) thread = track;
    }
    std::map<HostActivity, std::int64_t> byActivity;
    std::map<HostActivity, std::map<LineIndex, std::int64_t>> byLine;
    for (const Stacks::Sample& sample : stacks.samplesIn(thread, range)) {
        const std::int64_t ns =
            std::min(range.endNs, sample.range.endNs) - std::max(range.beginNs, sample.range.beginNs);
        byActivity[sample.activity] += ns;
        byLine[sample.activity][stacks.frames[stacks.answeringFor(sample.frame, sample.activity)].usersLine] += ns;
    }
    if (byActivity.empty()) return {};
    const auto largest = [](const auto& times) {
        return *std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; });
    };
    const auto [activity, activityNs] = largest(byActivity);
    const auto [line, lineNs] = largest(byLine[activity]);
    return {activity, line != 0 && 2 * lineNs >= activityNs ? std::optional(stacks.lines[line]) : std::nullopt, true,
            2 * waitingNsIn(trace, thread, range) > range.lengthNs()};
}

TimeRange tellingTimeOf(const SlowSteps& slow) {
    const CutStep& step = slow.worst;
    const bool isOnePause = 2 * step.longestGap.lengthNs() > step.durationNs - slow.usual.durationNs;
    return isOnePause ? step.longestGap : TimeRange{step.startNs, step.endNs()};
}

WatchEvent explainSlowSteps(const SlowSteps& slow, const HostDoing& doing) {
    const CutStep& step = slow.worst;
    const std::string took =
        fmt::format("Step {} took {}, not {}", step.number, timeText(step.durationNs), timeText(slow.usual.durationNs));
    if (slow.isGpuSlower)
        return {"slow_gpu",
                fmt::format("{}: the same kernels ran for {}, not {}, as when another process uses the GPU.", took,
                            timeText(step.busyNs), timeText(slow.usual.busyNs))};
    // A host that only waits for the GPU is not what holds that up.
    if (doing.isKnown && doing.isWaitingForGpu)
        return {"slow_gpu",
                fmt::format("{}: its work was queued but did not run for {}, as when another process uses the GPU.",
                            took, timeText(step.durationNs - step.busyNs))};
    return eventAt(
        doing.isKnown ? wordsFor(doing.activity).kind : "slow_steps",
        fmt::format("{}: the GPU idled for {}{}.", took, timeText(step.durationNs - step.busyNs), describeDoing(doing)),
        doing.line);
}

WatchEvent explainHang(std::int64_t lastStep, std::int64_t idleNs, const HostDoing& doing) {
    return eventAt("hang",
                   fmt::format("No work has ended on the GPU for {} after step {}{}.", timeText(idleNs), lastStep,
                               describeDoing(doing)),
                   doing.line);
}

WatchEvent explainOutOfMemory(const Trace& trace, StackId stack, std::int64_t lastStep, std::int64_t memoryBytes) {
    const Stacks stacks(trace);
    const auto call = std::ranges::find(trace.rows<EventStack>(), stack, &EventStack::stack);
    const auto line = usersLineOf(stacks, call != trace.rows<EventStack>().end() ? stacks.of(call->event) : 0);
    return eventAt("out_of_memory",
                   fmt::format("The GPU's memory ran out after step {}{}, with {} in use.", lastStep,
                               line ? " on `" + line->place() + '`' : "",
                               formatBytes(static_cast<double>(memoryBytes))),
                   line);
}

WatchEvent explainDeath(const Trace& trace, const std::string& ending, std::int64_t lastStep) {
    const Stacks stacks(trace);
    const auto line = usersLineOf(stacks, trace.gpuEvents.empty() ? 0 : stacks.of(trace.gpuEvents.back()));
    return eventAt("death",
                   fmt::format("The program {} after step {}.{}", ending, lastStep,
                               line ? " Its last work on the GPU came from `" + line->place() + "`." : ""),
                   line);
}

} // namespace ks
