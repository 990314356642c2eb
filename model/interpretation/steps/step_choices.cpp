#include "model/interpretation/steps/step_choices.h"

#include "model/core/statistics.h"
#include "model/interpretation/steps/candidates.h"

#include <cmath>

namespace ks {
namespace {

StepChoice figuresOf(const Steps& steps) {
    const Phase phase = steps.phases.front();
    std::vector<double> gpuTimesNs;
    for (const Step& step : steps.all) {
        if (step.phase == phase) gpuTimesNs.push_back(static_cast<double>(step.gpuTimeNs));
    }
    const double periodNs = steps.medianPeriodNs(phase);
    return {.source = steps.source,
            .count = steps.account.stepCount,
            .periodNs = periodNs,
            .gpuTimeNs = median(std::move(gpuTimesNs)),
            .meanStepNs = steps.account.meanStepNs()};
}

/// By how many times the step would have to be longer or shorter; nothing if no profiler and no host explains that.
std::optional<double> misfitOf(const StepChoice& choice, double unprofiledNs, double devices) {
    // Runs differ by a fifth on the GPU. Hosts differ by up to 1.8 times, and a profiler with stacks slows one by 4.
    constexpr double kGpuSpread = 1.25, kHostSpread = 1.8, kMostDrag = 4;
    const double busyNs = std::min(choice.periodNs, choice.gpuTimeNs / devices);
    const double longestNs = std::max(choice.periodNs, choice.meanStepNs);
    if (unprofiledNs < std::max(busyNs / kGpuSpread, choice.periodNs / kMostDrag)) return std::nullopt;
    if (unprofiledNs > kGpuSpread * busyNs + kHostSpread * (longestNs - busyNs)) return std::nullopt;
    return std::min(std::abs(std::log(unprofiledNs / choice.periodNs)), std::abs(std::log(unprofiledNs / longestNs)));
}

} // namespace

double scoreOf(const std::vector<LoopTest>& tests) {
    double score = 0;
    for (const LoopTest& test : tests) score += test.points;
    return score;
}

std::vector<StepChoice> listStepChoices(const StepEvidence& evidence) {
    std::optional<LaunchSequence> launches(evidence);
    std::vector<StepChoice> choices;
    for (StepCandidate& candidate : findCandidates(evidence, *launches)) {
        StepChoice choice = figuresOf(stepsOf(evidence, candidate, launches));
        choice.rule = {.mode = StepRule::Mode::Candidate, .candidate = choices.size()};
        choice.description = std::move(candidate.description);
        choice.tests = std::move(candidate.tests);
        choices.push_back(std::move(choice));
    }
    return choices;
}

std::optional<StepRule> ruleThatFits(const StepEvidence& evidence, const StepRule& rule, const Steps& found,
                                     double unprofiledNs) {
    const auto devices = std::max(1.0, static_cast<double>(std::ranges::count(evidence.dependencies.isWorking, true)));
    if (rule.mode != StepRule::Mode::Auto || misfitOf(figuresOf(found), unprofiledNs, devices)) return std::nullopt;
    // The time may be that of a server's other phase.
    for (const Phase phase : found.phases) {
        const bool isServers = phase == Phase::Prefill || phase == Phase::Decode;
        if (isServers && misfitOf({.periodNs = found.medianPeriodNs(phase)}, unprofiledNs, devices))
            return std::nullopt;
    }
    std::optional<StepRule> best;
    double leastMisfit = HUGE_VAL;
    for (const StepChoice& choice : listStepChoices(evidence)) {
        const double misfit = misfitOf(choice, unprofiledNs, devices).value_or(HUGE_VAL);
        if (misfit >= leastMisfit) continue;
        leastMisfit = misfit;
        best = choice.rule;
    }
    return best;
}

} // namespace ks
