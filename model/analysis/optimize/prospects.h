#pragma once

#include "model/core/statistics.h"
#include "model/interpretation/interpretation.h"

#include <array>

namespace ks {

/// One kernel's launches in the steps of a recording's main phase.
struct SteadyKernel {
    Distribution eachStepNs;
    double launches = 0;                                       ///< In each step.
    std::map<std::array<std::int32_t, 3>, double> shareByGrid; ///< Of its time.
    std::optional<double> recoverableShare;                    ///< Of its time; unknown unless all its work is.
};

/// Over the steps of a recording's main phase.
struct StepTimes {
    Distribution wholeNs, busyNs;
    double waitingNs = 0; ///< The median of the GPU's wait for the host.
};

/// What a program repeats. Kernels that ran only at start-up or in another phase are not in it.
struct SteadyState {
    StepTimes step;
    std::map<std::string, SteadyKernel> kernels;
};

/// Throws Error if there are too few steps to give an interval.
SteadyState steadyStateOf(const Interpretation& meaning);

/// Whether the same part of the program was taken for a step once it was compiled with matrix templates. They should
/// add `templateLaunches` to each.
bool haveSameStep(const SteadyState& before, const SteadyState& after, double templateLaunches);

/// Which kernels a search of configs could shorten the step through.
struct Prospects {
    std::vector<std::string> worthwhile;
    std::map<std::string, std::string> skipped; ///< Why, by name.
    bool productsPaceStep = false;              ///< Faster matrix products could shorten it.
};
Prospects findProspects(const Interpretation& meaning, const SteadyState& steady);

/// How much shorter a step is if each kernel loses that share of its time. Nothing where the replay is not trusted.
std::optional<double> stepSavingNs(const Interpretation& meaning, const std::map<std::string, double>& shares,
                                   std::optional<double> hostShare = {});

} // namespace ks
