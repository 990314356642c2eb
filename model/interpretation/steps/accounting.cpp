#include "model/interpretation/steps/accounting.h"

#include "model/core/statistics.h"
#include "model/interpretation/steps/interruptions.h"
#include "model/interpretation/steps/periods.h"

#include <cmath>
#include <map>

namespace ks {
namespace {

/// What the GPU did in one step's period, and how far that is from the usual.
struct Usage {
    std::int64_t busyNs = 0;
    TimeRange longestGap;
    double launches = 0;
    bool optimises = false;
    std::int64_t excessNs = 0; ///< The time that the usual step lacks; 0 unless that is a lot.
    bool hasOtherWork = false; ///< That time is not idle.
    double usualNs = 0;        ///< The period of its phase.
};

std::vector<Usage> usageOf(const StepEvidence& evidence, const Steps& steps) {
    const Trace& trace = evidence.trace;
    std::vector<Usage> usage(steps.all.size());
    std::size_t open = 0;
    std::int64_t nowNs = steps.all.front().period.beginNs;
    const auto advanceTo = [&](std::int64_t timeNs, bool isBusy) {
        for (; open < usage.size() && timeNs > nowNs; ++open) {
            const TimeRange period = steps.all[open].period;
            const TimeRange part{std::max(nowNs, period.beginNs), std::min(timeNs, period.endNs)};
            if (isBusy)
                usage[open].busyNs += std::max<std::int64_t>(0, part.lengthNs());
            else if (part.lengthNs() > usage[open].longestGap.lengthNs())
                usage[open].longestGap = part;
            if (period.endNs > timeNs) break;
        }
        nowNs = std::max(nowNs, timeNs);
    };
    const std::vector<Category>& categories = evidence.classification.categories;
    const auto optimiser = std::ranges::find(categories, "optimizer", &Category::name) - categories.begin();
    for (const GpuEvent& gpu : trace.gpuEvents) {
        const std::size_t index = trace.indexOf(gpu);
        evidence.progress.checkCancelAt(index);
        const TimeRange range = evidence.dependencies.rangeOf(trace, gpu);
        advanceTo(range.beginNs, false);
        advanceTo(range.endNs, true);
        if (steps.ofGpuEvent[index] == kOutsideSteps) continue;
        Usage& own = usage[steps.ofGpuEvent[index]];
        ++own.launches;
        own.optimises = own.optimises || evidence.classification.ofGpuEvent[index] == optimiser;
    }
    advanceTo(steps.all.back().period.endNs, false);
    return usage;
}

/// Of two, the smaller: what interrupts only ever adds.
double lowerMedian(std::vector<double> values) {
    const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

/// A step with more of the same work, as a longer input or the optimiser gives it, is not interrupted. One whose GPU
/// idles for far longer is, and so is a rare one that launches far more.
void findExcess(Steps& steps, Phase phase, std::vector<Usage>& usage) {
    // A busy host's steps differ by a third of themselves, and any thread can lose its core for a moment.
    constexpr double kLeastShare = 0.5, kLeastNs = 200'000, kLeastDeviations = 5, kFarMore = 2;
    std::vector<std::size_t> members;
    std::vector<double> periodsNs, restsNs, launches;
    std::size_t optimising = 0;
    for (std::size_t i = 0; i < steps.all.size(); ++i) {
        const Step& step = steps.all[i];
        if (step.phase != phase) continue;
        const std::int64_t ownNs = step.gpuTimeNs > 0 ? std::min(step.gpuTimeNs, usage[i].busyNs) : usage[i].busyNs;
        members.push_back(i);
        periodsNs.push_back(static_cast<double>(step.period.lengthNs()));
        restsNs.push_back(static_cast<double>(step.period.lengthNs() - ownNs));
        launches.push_back(usage[i].launches);
        optimising += usage[i].optimises ? 1 : 0;
    }
    if (members.size() < 2) return;
    const bool hasSpread = members.size() > 2;
    const double usualNs = lowerMedian(periodsNs), usualRestNs = lowerMedian(restsNs);
    const double leastNs =
        std::max({kLeastShare * usualNs, kLeastNs, hasSpread ? kLeastDeviations * robustDeviation(restsNs) : 0});
    const double mostLaunches = kFarMore * lowerMedian(launches) + kLeastDeviations * robustDeviation(launches);
    const double outlierNs = std::max(3 * robustDeviation(periodsNs), usualNs / 5);
    for (std::size_t i = 0; i < members.size(); ++i) {
        Usage& own = usage[members[i]];
        const bool addsOptimiser = own.optimises && 2 * optimising <= members.size();
        own.usualNs = usualNs;
        own.hasOtherWork = phase == Phase::Step && launches[i] > mostLaunches && !addsOptimiser;
        const double longerNs = periodsNs[i] - usualNs;
        const double excessNs = own.hasOtherWork ? longerNs : std::min(longerNs, restsNs[i] - usualRestNs);
        if (excessNs > leastNs) own.excessNs = std::llround(excessNs);
        if (own.excessNs > 0 || (hasSpread && std::abs(longerNs) > outlierNs))
            steps.all[members[i]].mark = StepMark::Outlier;
    }
}

/// The first passes also load, plan and compile, and may do so again in the second or third. Returns the index of the
/// step that follows them.
std::size_t endOfWarmUp(const Steps& steps, const std::vector<Usage>& usage, const InterruptionReader& reader) {
    constexpr double kFarLonger = 2; // Than the usual step, on top of it.
    constexpr std::size_t kLastToPrepare = 3, kFewestLeft = 4;
    const std::size_t count = steps.all.size();
    const auto isSlow = [&](std::size_t i) {
        return static_cast<double>(usage[i].excessNs) > kFarLonger * usage[i].usualNs;
    };
    std::size_t end = 0;
    for (std::size_t i = 1; i < kLastToPrepare && i + kFewestLeft < count; ++i) {
        const bool recurs = std::ranges::any_of(std::span(usage).subspan(kLastToPrepare), [&](const Usage& later) {
            return 4 * later.excessNs > usage[i].excessNs;
        });
        if (isSlow(i) && !recurs && reader.prepares(steps.all[i].period)) end = i + 1;
    }
    while (end + 1 < count && (steps.all[end].phase == Phase::Other || isSlow(end))) ++end;
    const auto isOther = [](const Step& step) { return step.phase == Phase::Other; };
    if (!std::ranges::all_of(std::span(steps.all).subspan(end), isOther)) return end;
    const auto first = std::ranges::find_if_not(steps.all, isOther);
    return first != steps.all.end() ? first - steps.all.begin() : 0;
}

/// A request keeps its prefill, and a loop at least two passes. Returns how many went.
std::size_t dropWarmUp(Steps& steps, std::size_t count) {
    if (steps.all.size() < count + 2 || std::ranges::count(steps.all, Phase::Prefill, &Step::phase) > 0) return 0;
    const auto dropped = static_cast<std::int32_t>(count);
    steps.all.erase(steps.all.begin(), steps.all.begin() + dropped);
    steps.all.front().followsPrevious = false;
    for (std::int32_t& step : steps.ofGpuEvent) step = step < dropped ? kOutsideSteps : step - dropped;
    return count;
}

/// The excess is laid over the step's longest gap.
TimeRange placeOfExcess(const Step& step, const Usage& usage) {
    const std::int64_t beginNs =
        std::clamp(usage.longestGap.beginNs, step.period.beginNs, step.period.endNs - usage.excessNs);
    return {beginNs, beginNs + usage.excessNs};
}

/// What lies between two steps of the loop: passes of other work, and time that is in no period.
void addInterruptionsBetween(const Steps& steps, std::size_t before, std::size_t after, InterruptionReader& reader) {
    const bool isServer = steps.all[before].phase != Phase::Step || steps.all[after].phase != Phase::Step;
    std::int64_t beginNs = steps.all[before].period.endNs;
    for (std::size_t i = before + 1; i <= after; ++i) {
        const TimeRange gap{steps.all[i - 1].period.endNs, steps.all[i].period.beginNs};
        const bool isUnrecorded = hasUnrecordedSteps(steps, i);
        if (gap.lengthNs() == 0 || (!isServer && !isUnrecorded) || reader.hasWork(gap)) continue;
        reader.addBetween({beginNs, gap.beginNs}, after);
        reader.addWaiting(gap, after, isUnrecorded ? InterruptionKind::Unrecorded : InterruptionKind::Request);
        beginNs = gap.endNs;
    }
    reader.addBetween({beginNs, steps.all[after].period.beginNs}, after);
}

void orderPhases(Steps& steps) {
    std::map<Phase, std::int64_t> timesNs;
    for (const Step& step : steps.all) timesNs[step.phase] += step.isJudged ? step.period.lengthNs() : 0;
    for (const auto& entry : timesNs) steps.phases.push_back(entry.first);
    std::ranges::stable_sort(steps.phases, {},
                             [&](Phase phase) { return std::pair(phase == Phase::Other, -timesNs[phase]); });
}

} // namespace

void accountForTime(const StepEvidence& evidence, Steps& steps) {
    std::vector<Usage> usage = usageOf(evidence, steps);
    for (const Phase phase : {Phase::Step, Phase::Prefill, Phase::Decode}) findExcess(steps, phase, usage);
    InterruptionReader reader(evidence, steps);
    Account& account = steps.account;
    account.firstStep = endOfWarmUp(steps, usage, reader);
    if (steps.source == StepSource::Detected) {
        const std::size_t dropped = dropWarmUp(steps, account.firstStep);
        usage.erase(usage.begin(), usage.begin() + static_cast<std::ptrdiff_t>(dropped));
        account.firstStep -= dropped;
    }
    for (Step& step : std::span(steps.all).first(account.firstStep)) {
        if (step.phase != Phase::Other) step.mark = StepMark::WarmUp;
        step.isJudged = false;
    }

    const bool hasOnlyOtherWork = steps.all[account.firstStep].phase == Phase::Other;
    for (std::size_t i = account.firstStep; i < steps.all.size(); ++i) {
        if (steps.all[i].phase == Phase::Other && !hasOnlyOtherWork) continue;
        evidence.progress.checkCancel();
        if (account.stepCount++ > 0) addInterruptionsBetween(steps, account.endStep - 1, i, reader);
        account.endStep = i + 1;
        steps.all[i].interruptedNs = usage[i].excessNs;
        if (usage[i].excessNs > 0) reader.addInStep(placeOfExcess(steps.all[i], usage[i]), i, usage[i].hasOtherWork);
    }
    std::move(reader).groupInto(account);
    for (const Interruption& interruption : account.interruptions) {
        account.interruptedNs += interruption.range.lengthNs();
        if (interruption.isInStep)
            steps.all[interruption.step].isJudged = account.groups[interruption.group].isJudged();
    }
    account.loop = {steps.all[account.firstStep].period.beginNs, steps.all[account.endStep - 1].period.endNs};
    account.startupNs = account.loop.beginNs - evidence.trace.activity.beginNs;
    account.shutdownNs = evidence.trace.activity.endNs - account.loop.endNs;
    orderPhases(steps);
}

} // namespace ks
