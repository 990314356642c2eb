#include "model/analysis/optimize/optimization.h"

#include "model/analysis/steps/step_breakdown.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace ks {
namespace {

double stepMarginNs(const StepTimes& before, const StepTimes& after) {
    return marginBetween(before.wholeNs, after.wholeNs) + 2 * kHostDrift * std::max(before.waitingNs, after.waitingNs);
}

/// Where short and long steps take turns, a median would be that of one kind. The means of stretches have both.
std::vector<double> meansOfStretches(const std::vector<double>& stepsNs) {
    constexpr std::ptrdiff_t kStretches = 15;
    const std::ptrdiff_t size = std::max<std::ptrdiff_t>(1, std::ssize(stepsNs) / kStretches);
    std::vector<double> meansNs;
    for (auto first = stepsNs.begin(); stepsNs.end() - first >= size; first += size)
        meansNs.push_back(describe({first, first + size}).mean);
    return meansNs;
}

double keptTotal(const std::vector<KernelGain>& gains, const std::function<double(const KernelGain&)>& of) {
    double total = 0;
    for (const KernelGain& gain : gains) total += gain.isConfirmed ? of(gain) : 0;
    return total;
}

} // namespace

void confirm(KernelGain& gain, const SteadyState& before, const SteadyState& after) {
    // Two recordings of one program differ a little in every kernel, so a sliver of the predicted gain proves nothing.
    constexpr double kLeastShareOfPrediction = 0.25;
    const auto found = after.kernels.find(gain.name);
    gain.measuredNs.reset();
    gain.isConfirmed = false;
    if (found == after.kernels.end()) return;
    const Distribution &earlier = before.kernels.at(gain.name).eachStepNs, &later = found->second.eachStepNs;
    gain.measuredNs = earlier.median - later.median;
    gain.isConfirmed = later.high < earlier.low && *gain.measuredNs >= kLeastShareOfPrediction * gain.predictedNs;
}

double marginBetween(const Distribution& first, const Distribution& second) {
    // Thousands of steps can agree to the nanosecond within a run, while two runs of one program still differ by this.
    constexpr double kLeastShare = 0.003;
    return std::max(std::hypot(first.high - first.low, second.high - second.low) / 2, kLeastShare * first.median);
}

PairedSteps pairedStepsOf(const StepsInTurn& steps) {
    // The GPU's clock follows its power over many steps, so in pairs each side runs partly at the other's.
    constexpr double kLeastShare = 0.001;
    const auto& [ownNs, tunedNs, stepsInTurn, isThrottled] = steps;
    std::vector<double> savingsNs(ownNs.size());
    std::ranges::transform(ownNs, tunedNs, savingsNs.begin(), std::minus());
    const Distribution saving = describe(std::move(savingsNs));
    const double stepNs = median(ownNs);
    const double marginNs = std::max((saving.high - saving.low) / 2, kLeastShare * stepNs);
    return {ownNs.size(), stepNs, saving.median, marginNs, stepsInTurn, isThrottled};
}

StepTimes withoutRecorder(const StepTimes& recorded, const std::vector<double>& stepsNs) {
    // So few stretches also give an interval that covers the drift of the GPU's clock.
    const Distribution wholeNs = describe(meansOfStretches(stepsNs));
    // The GPU had waited for that. A step that is slower with no recorder has a lower clock, and waits no more.
    const double dragNs = std::max(0.0, recorded.wholeNs.median - wholeNs.median);
    return {wholeNs, recorded.busyNs, std::max(0.0, recorded.waitingNs - dragNs)};
}

std::optional<double> clearSavingNs(const StepTimes& before, const StepTimes& after) {
    const double savingNs = before.busyNs.median - after.busyNs.median;
    const bool isSlower = after.wholeNs.median - before.wholeNs.median > stepMarginNs(before, after);
    return savingNs > marginBetween(before.busyNs, after.busyNs) && !isSlower ? std::optional(savingNs) : std::nullopt;
}

std::optional<double> Optimization::stepAfterNs() const {
    if (!after) return std::nullopt;
    return paired ? paired->ownNs - paired->savingNs : after->wholeNs.median;
}

std::optional<double> Optimization::marginNs() const {
    if (!after) return std::nullopt;
    return paired ? paired->marginNs : stepMarginNs(before, *after);
}

double Optimization::kernelsPredictedNs() const { return keptTotal(gains, &KernelGain::predictedNs); }

double Optimization::kernelsSavingNs() const {
    return keptTotal(gains, [](const KernelGain& gain) { return gain.measuredNs.value_or(0); }) +
           templatesSavingNs.value_or(0);
}

bool Optimization::isGainExplained() const {
    // A winner can also help its neighbours a little, through the cache or the clock.
    constexpr double kMostTimesKernels = 2;
    return !after || paired || stepBeforeNs() - *stepAfterNs() - *marginNs() <= kMostTimesKernels * kernelsSavingNs();
}

bool Optimization::isStepSlower() const { return after && *stepAfterNs() - stepBeforeNs() > *marginNs(); }

bool Optimization::isPacedByHost() const {
    constexpr double kLeastShareOfStep = 0.02;
    const bool isShownByPairs = paired && std::abs(paired->savingNs) > paired->marginNs;
    return after && !isShownByPairs &&
           std::max(before.waitingNs, after->waitingNs) >
               std::max(std::abs(before.busyNs.median - after->busyNs.median) / 2,
                        kLeastShareOfStep * before.wholeNs.median);
}

} // namespace ks
