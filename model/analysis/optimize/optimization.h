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

    /// A matrix template in place of a library's call, which has no config. It has no measured gain of its own.
    bool isProduct() const { return changes.front().own.empty(); }
};

/// Sets what the real program showed of `gain`.
void confirm(KernelGain& gain, const SteadyState& before, const SteadyState& after);

/// Of the difference between two medians, at about 95%.
double marginBetween(const Distribution& first, const Distribution& second);

/// Steps of one process, with no recorder, that took turns between the program's own configs and the winners. Those at
/// one position are a pair.
struct StepsInTurn {
    std::vector<double> ownNs, tunedNs; ///< The mean step of each turn.
    std::size_t stepsInTurn = 1;
    bool isThrottled = false; ///< Power or heat held the GPU's clock back for most of the time.
};

/// What those show.
struct PairedSteps {
    std::size_t count = 0;
    double ownNs = 0, savingNs = 0; ///< Medians: of the step, and of the difference within a pair.
    double marginNs = 0;            ///< Of that difference, at about 95%.
    std::size_t stepsInTurn = 1;
    bool isThrottled = false;
};

PairedSteps pairedStepsOf(const StepsInTurn& steps);

/// A recording's times, with the steps that the same process then took, in order, once the recorder had stopped.
StepTimes withoutRecorder(const StepTimes& recorded, const std::vector<double>& stepsNs);

/// How much less the GPU works in a step, if that is beyond the noise and the step is no slower.
std::optional<double> clearSavingNs(const StepTimes& before, const StepTimes& after);

/// The result of `optimize`.
struct Optimization {
    std::string directory;
    StepTimes before;
    std::optional<StepTimes> after;    ///< Nothing where no winner is kept.
    std::optional<PairedSteps> paired; ///< The step is judged by these where there are any, and else by those two.
    bool areRunsUnrecorded = false;    ///< `before` and `after` have steps that were timed with no recorder.
    std::optional<double> predictedStepSavingNs;
    std::optional<double>
        templatesSavingNs;           ///< Of the GPU's work in a step, by all the matrix templates that are kept.
    std::vector<std::string> reruns; ///< Why the program had each run after its first.
    std::vector<KernelGain> gains;   ///< The largest first.
    std::map<std::string, std::string> skipped;
    std::vector<std::string> warnings;
    std::size_t kernelsSearched = 0, kernelsRemembered = 0, kernelsLeft = 0, configsTried = 0;

    struct Seconds {
        double recording = 0, exporting = 0, searching = 0, checking = 0, confirming = 0, racingProducts = 0;
    } seconds;

    double stepBeforeNs() const { return paired ? paired->ownNs : before.wholeNs.median; }
    std::optional<double> stepAfterNs() const;
    /// Of the difference between those, at about 95%. For two runs it covers the drift of a host that the GPU waits
    /// for.
    std::optional<double> marginNs() const;
    /// The GPU waits for the host long enough to hide what its kernels gained, and no pairs show that gain.
    bool isPacedByHost() const;
    /// What the winners that are kept should save in each step, and what they did.
    double kernelsPredictedNs() const;
    double kernelsSavingNs() const;
    /// False where a step with no pairs gained far more than its kernels did, as when a rival left the GPU.
    bool isGainExplained() const;
    /// By more than its margin.
    bool isStepSlower() const;
};

} // namespace ks
