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
    return std::hypot(first.high - first.low, second.high - second.low) / 2;
}

std::optional<double> Optimization::marginNs() const {
    if (!after) return std::nullopt;
    return marginBetween(before.wholeNs, after->wholeNs) +
           2 * kHostDrift * std::max(before.waitingNs, after->waitingNs);
}

bool Optimization::isPacedByHost() const {
    constexpr double kLeastShareOfStep = 0.02;
    return after && std::max(before.waitingNs, after->waitingNs) >
                        std::max(std::abs(before.busyNs.median - after->busyNs.median) / 2,
                                 kLeastShareOfStep * before.wholeNs.median);
}

} // namespace ks
