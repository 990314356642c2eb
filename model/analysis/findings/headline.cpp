#include "model/analysis/findings/headline.h"

#include "model/analysis/findings/rules.h"
#include "model/analysis/steps/interruption_words.h"
#include "model/analysis/steps/recorder_drag.h"
#include "model/core/text/units.h"

#include <fmt/core.h>

#include <algorithm>

namespace ks {
namespace {

/// The group that adds most to the mean step among those that are judged, or among the rest.
std::optional<std::size_t> largestGroup(const Situation& situation, bool isJudged) {
    const std::vector<InterruptionGroup>& groups = situation.meaning.account().groups;
    for (std::size_t i = 0; i < groups.size(); ++i) {
        if (groups[i].isJudged() == isJudged && situation.steps.interruptionsNs[i] > 0) return i;
    }
    return std::nullopt;
}

std::string whereTheHostIs(const Situation& situation) {
    const double hostNs = situation.steps.judgement.split.hostNs();
    const auto cause = std::ranges::find(situation.host.causes, false, &HostCause::happensOnce);
    if (cause != situation.host.causes.end() && 2 * cause->ns >= hostNs)
        return ", mostly while " + describeCause(situation.host, *cause);
    if (const auto group = largestGroup(situation, true);
        group && 2 * situation.steps.interruptionsNs[*group] >= hostNs)
        return ", mostly in " + describeGroup(situation.meaning.account().groups[*group]);
    const auto range = std::ranges::find_if(situation.steps.owners, &IdleOwner::isRange);
    if (range == situation.steps.owners.end() || 3 * situation.idleNs(*range) < hostNs) return {};
    return fmt::format(", {} in {}", situation.share(situation.idleNs(*range)), situation.named(range->name));
}

std::string describeGpuLimit(const Situation& situation) {
    const TimeSplit& split = situation.steps.judgement.split;
    const bool blamesHost = split.hostNs() >= kHostBoundShare * split.wallNs;
    std::string rest;
    if (split.communicationNs >= kHostBoundShare * split.wallNs)
        rest += ", and only communicates for " + situation.share(split.communicationNs);
    if (split.copyNs >= kHostBoundShare * split.wallNs)
        rest += ", and only copies for " + situation.share(split.copyNs);
    if (blamesHost) rest += ", and waits for the host for " + situation.share(split.hostNs());
    // The GPU's part is the largest, but faster kernels would leave it waiting all the longer.
    const bool isShared = blamesHost && 2 * split.hostNs() >= split.computeNs;
    return fmt::format("{} computes for {}{}.",
                       isShared ? "The GPU and the host share the limit: the GPU" : "The GPU is the limit: it",
                       situation.shareOfStep(split.computeNs), rest);
}

std::string describeUnexplainedIdle(const Situation& situation) {
    const TimeSplit& split = situation.steps.judgement.split;
    const double streamsNs = split.idleFor(IdleCause::OtherStream), unknownNs = split.idleFor(IdleCause::Unknown);
    const char* why = "and the trace does not show why";
    if (split.queuedOverheadNs > std::max(streamsNs, unknownNs))
        why = "largely between short kernels that were already queued";
    else if (streamsNs > unknownNs)
        why = "largely while one stream waits for another";
    return fmt::format("The GPU is idle for {}, {}.", situation.shareOfStep(split.idleTotalNs()), why);
}

std::string describeLimit(const Situation& situation) {
    const PhaseVerdict& judgement = situation.steps.judgement;
    const TimeSplit& split = judgement.split;
    if (judgement.hostKeepsPace)
        return fmt::format("The GPU computes for {}, and the host keeps the same pace. The trace does not show which "
                           "of them sets it.",
                           situation.shareOfStep(split.computeNs));
    if (judgement.isPacedElsewhere) {
        constexpr const char* kSubjects[] = {"", "The host is", "Communication is", "Copies are", "Something else is"};
        return fmt::format("{} the limit: the GPU computes for {}, but faster kernels would gain nothing.",
                           kSubjects[static_cast<std::size_t>(judgement.limit)],
                           situation.shareOfStep(split.computeNs));
    }
    switch (judgement.limit) {
    case Limit::Communication:
        return fmt::format("Communication is the limit: the GPU does nothing else for {}.",
                           situation.shareOfStep(split.communicationNs));
    case Limit::Copies:
        return fmt::format("Copies are the limit: the GPU does nothing else for {}.",
                           situation.shareOfStep(split.copyNs));
    case Limit::Host:
        return fmt::format("The host is the limit: the GPU waits for it for {}{}.",
                           situation.shareOfStep(split.hostNs()), whereTheHostIs(situation));
    case Limit::Unknown: return describeUnexplainedIdle(situation);
    case Limit::Gpu: break;
    }
    return describeGpuLimit(situation);
}

/// The largest of the interruptions that do not decide the limit, if the timeline would plainly show it.
std::string describeAside(const Situation& situation) {
    constexpr double kLeastShareOfLoop = 0.1;
    const Account& account = situation.meaning.account();
    const bool showsWholeLoop = situation.steps.loop.wallNs >= 0.99 * static_cast<double>(account.loop.lengthNs());
    for (std::size_t i = 0; i < account.groups.size(); ++i) {
        const InterruptionGroup& group = account.groups[i];
        const bool isInView = situation.steps.interruptionsNs[i] > 0;
        if ((group.isJudged() && isInView) || (!isInView && !showsWholeLoop)) continue;
        const double share = static_cast<double>(group.totalNs) / static_cast<double>(account.loop.lengthNs());
        if (share < kLeastShareOfLoop) break;
        return fmt::format(" Apart from that, {} take{} {:.0f}% of the loop.", describeGroup(group),
                           group.count == 1 ? "s" : "", 100 * share);
    }
    return {};
}

std::string describeGivenTime(const Situation& situation, double givenNs) {
    const TimeSplit& typical = situation.steps.typical;
    if (situation.steps.judgement.isUnprofiled)
        return fmt::format("Judged against your {} without the profiler; with it, a step takes {}.",
                           formatTime(givenNs), formatTime(situation.steps.judged.wallNs));
    if (givenNs > typical.wallNs)
        return fmt::format("The step time that you gave, {}, is far more than the {} that a step takes with the "
                           "profiler, and was not used.",
                           formatTime(givenNs), formatTime(typical.wallNs));
    return fmt::format(
        "The step time that you gave, {}, is less than the {} for which the GPU is busy, and was not used.{}",
        formatTime(givenNs), formatTime(typical.busyNs()),
        situation.meaning.hasSteps() ? "" : " This trace has no steps, so give the time of all that it holds.");
}

} // namespace

std::string headlineOf(const Situation& situation) {
    if (situation.meaning.trace().origin.timesKernelsAlone)
        return "Nsight Compute times each kernel alone, so this shows no host and no idle time.";
    return describeLimit(situation) + describeAside(situation);
}

std::string caveatOf(const Situation& situation) {
    if (const auto givenNs = situation.meaning.assumptions().unprofiledNs)
        return describeGivenTime(situation, *givenNs);
    const double pausedNs = situation.steps.mean.idleFor(IdleCause::Profiler);
    if (pausedNs >= kLeastShare * situation.stepNs())
        return fmt::format("The profiler itself paused the program for {} a step, which is left out of the verdict.",
                           formatTime(pausedNs));
    if (const auto unrecordedNs = unrecordedStepNs(situation.meaning)) {
        const double dragNs = situation.meaning.account().meanStepNs() - *unrecordedNs;
        if (dragNs < kLeastShare * situation.stepNs()) return {};
        return fmt::format("Recording adds about {} to each step. Without it, the mean step would take about {}.",
                           formatTime(dragNs), formatTime(*unrecordedNs));
    }
    const double explainedNs =
        situation.unnamedWorkNs() + situation.host.takenBetweenLaunchesNs + situation.host.takenAfterWaitsNs;
    if (situation.hostNs() - explainedNs < kHostBoundShare * situation.stepNs()) return {};
    return "The profiler itself slows the host, so the GPU may wait less without it. Give the step's time without the "
           "profiler to correct for that.";
}

} // namespace ks
