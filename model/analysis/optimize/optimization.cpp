#include "model/analysis/optimize/optimization.h"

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

std::optional<double> Optimization::marginNs() const {
    if (!stepAfterNs) return std::nullopt;
    return std::hypot(stepBeforeNs.high - stepBeforeNs.low, stepAfterNs->high - stepAfterNs->low) / 2;
}

} // namespace ks
