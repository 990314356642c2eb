#pragma once

#include "model/analysis/replay/changes.h"
#include "model/analysis/steps/step_breakdown.h"

namespace ks {

struct Finding {
    std::string kind;
    std::string message;  ///< What is wrong.
    std::string evidence; ///< The figures that show it.
    std::string action;
    double recoverableNs = 0; ///< For each step. Together, the findings never have more than the step.
    /// By how much the step would shorten, in the replay of `change`.
    std::optional<double> stepSavingNs;
    std::shared_ptr<const EventSelection> kernels; ///< Null for a finding about idle time.
    EventId event = kNoEvent;                      ///< The worst case.
    Changes change;                                ///< What mends it; empty where the replay cannot say.
    bool isAlwaysShown = false;                    ///< It may cost little now, and will once the GPU's work shrinks.
};

struct Diagnosis {
    Limit limit = Limit::Unknown;
    std::string headline;          ///< What bounds the step, in one sentence.
    std::string caveat;            ///< What the profiler itself may have done to that.
    std::string advice;            ///< What to record for more.
    std::vector<Finding> findings; ///< Most recoverable time first.
};

/// Gives the findings about GPU work, once. An event counts toward one at most.
using KernelFaults = std::function<std::vector<Finding>(const StepBreakdown& steps)>;

/// Its pass over the events needs no steps, so it can run beside breakDownSteps(). `meaning` must outlive the result.
KernelFaults findKernelFaults(const Interpretation& meaning, const Filter& filter, const Progress& progress);

Diagnosis diagnose(const Interpretation& meaning, const StepBreakdown& steps, const KernelFaults& kernelFaults);

/// A sentence on how much the step would gain; empty where that is unknown.
std::string describeStepSaving(const Finding& finding);

/// The findings about what interrupts the loop: compiling, capturing, a few slow steps, and small copies that block.
std::vector<Finding> findInterruptions(const Interpretation& meaning, const StepBreakdown& steps);

/// " at train.py(31): step", from the innermost of the user's own frames round a host event; empty with no stacks.
std::string sourceLineOf(const Trace& trace, EventId event);

/// Keeps those that matter, ranked, and trims their savings to the step.
std::vector<Finding> rankFindings(std::vector<Finding> findings, double stepNs);

} // namespace ks
