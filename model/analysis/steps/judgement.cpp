#include "model/analysis/steps/judgement.h"

#include "model/analysis/replay/step_model.h"

#include <fmt/core.h>

namespace ks {
namespace {

/// The profiler slows the GPU a little too, and runs differ, so only a time far out of bounds is a mistake.
bool couldBeTheStep(double givenNs, const TimeSplit& typical) {
    return givenNs >= 0.8 * typical.busyNs() && givenNs <= 2 * typical.wallNs;
}

void takeOutIdle(TimeSplit& split, std::size_t cause, double ns) {
    ns = std::min(ns, split.idleNs[cause]);
    split.idleNs[cause] -= ns;
    split.wallNs -= ns;
}

/// The profiler slows only the host, so the difference comes out of a typical step's idle time.
void takeUnprofiled(double givenNs, const TimeSplit& typical, PhaseVerdict& judgement) {
    const double idleNs = typical.idleTotalNs() - typical.idleFor(IdleCause::Profiler);
    judgement.isUnprofiled = true;
    if (idleNs <= 0) return;
    judgement.idleScale = std::clamp((givenNs - typical.busyNs()) / idleNs, 0.0, 1.0);
    for (std::size_t cause = 0; cause < kIdleCauses; ++cause)
        takeOutIdle(judgement.split, cause, (1 - judgement.idleScale) * typical.idleNs[cause]);
    judgement.split.queuedOverheadNs -=
        (1 - judgement.idleScale) * std::min(typical.queuedOverheadNs, judgement.split.queuedOverheadNs);
}

} // namespace

std::optional<std::pair<double, Limit>> gainOfFasterKernels(const Interpretation& meaning, Phase phase) {
    return *meaning.remembered(fmt::format("gain of faster kernels in {}", nameOf(phase)), [&] {
        const Prediction faster = StepModel::of(meaning, phase)->predict(meaning, {.computeFactor = 2});
        if (!faster.predictedNs) return std::optional<std::pair<double, Limit>>();
        return std::optional(
            std::pair(1 - *faster.predictedNs / std::max(1.0, *faster.replayedNs), faster.path.limit()));
    });
}

PhaseVerdict judge(const Interpretation& meaning, const PhaseSummary& phase, bool takesUnprofiled, bool asksReplay) {
    PhaseVerdict judgement{.split = phase.judged};
    takeOutIdle(judgement.split, static_cast<std::size_t>(IdleCause::Profiler), HUGE_VAL);
    if (const auto unprofiledNs = meaning.assumptions().unprofiledNs; unprofiledNs && takesUnprofiled) {
        const double givenNs = meaning.loop().typicalPartOf(*unprofiledNs);
        if (couldBeTheStep(givenNs, phase.typical)) takeUnprofiled(givenNs, phase.typical, judgement);
    }
    if (meaning.trace().origin.timesKernelsAlone) return judgement;
    judgement.limit = judgement.split.limit();
    // The GPU's part may be the largest only because it is not quite the longest chain.
    const bool isOfKernels = phase.typical.limit() == Limit::Gpu || judgement.isUnprofiled;
    if (judgement.limit != Limit::Gpu || !asksReplay || !isOfKernels || phase.phase == Phase::Other) return judgement;
    if (const auto gain = gainOfFasterKernels(meaning, phase.phase); gain && gain->first < kLeastGainShare) {
        constexpr double kNoIdleShare = 0.01;
        judgement.isPacedElsewhere = true;
        judgement.hostKeepsPace =
            gain->second == Limit::Host && phase.typical.idleTotalNs() < kNoIdleShare * phase.typical.wallNs;
        judgement.limit = gain->second == Limit::Gpu || judgement.hostKeepsPace ? Limit::Unknown : gain->second;
    }
    return judgement;
}

} // namespace ks
