#include "model/analysis/optimize/optimization.h"

#include "model/analysis/steps/step_breakdown.h"

#include <cmath>

namespace ks {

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

std::optional<double> Optimization::marginNs() const {
    if (!after) return std::nullopt;
    return marginBetween(before.wholeNs, after->wholeNs) +
           2 * kHostDrift * std::max(before.waitingNs, after->waitingNs);
}

bool Optimization::isStepSlower() const { return after && after->wholeNs.median - before.wholeNs.median > *marginNs(); }

bool Optimization::isPacedByHost() const {
    constexpr double kLeastShareOfStep = 0.02;
    return after && std::max(before.waitingNs, after->waitingNs) >
                        std::max(std::abs(before.busyNs.median - after->busyNs.median) / 2,
                                 kLeastShareOfStep * before.wholeNs.median);
}

} // namespace ks
