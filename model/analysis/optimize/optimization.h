#pragma once

#include "model/analysis/optimize/prospects.h"
#include "model/run/params.h"

namespace ks {

/// What a search found for the launches of one name. Times are for each step.
struct KernelGain {
    struct Change {
        Params own, winner;
        bool isUsers = false; ///< An @triton.jit kernel, whose source the user can edit.
    };
    std::string name;
    std::vector<Change> changes; ///< One for each layout that has a winner.
    double beforeNs = 0, predictedNs = 0;
    std::optional<double> measuredNs;
    bool isConfirmed = false;
};

/// Sets what the real program showed of `gain`.
void confirm(KernelGain& gain, const SteadyState& before, const SteadyState& after);

/// Of the difference between two medians, at about 95%.
double marginBetween(const Distribution& first, const Distribution& second);

/// The result of `optimize`.
struct Optimization {
    std::string directory;
    StepTimes before;
    std::optional<StepTimes> after; ///< Nothing where no winner is kept.
    std::optional<double> predictedStepSavingNs;
    std::vector<KernelGain> gains; ///< The largest first.
    std::map<std::string, std::string> skipped;
    std::vector<std::string> warnings;
    std::size_t kernelsSearched = 0, kernelsRemembered = 0, kernelsLeft = 0, configsTried = 0;

    struct Seconds {
        double recording = 0, exporting = 0, searching = 0, checking = 0, confirming = 0;
    } seconds;

    /// Of the difference between the two median steps, at about 95%, with the drift of a host that the GPU waits for.
    std::optional<double> marginNs() const;
    /// The GPU waits for the host long enough to hide what its kernels gained.
    bool isPacedByHost() const;
    /// By more than its margin.
    bool isStepSlower() const;
};

} // namespace ks
