#pragma once

#include "model/analysis/replay/changes.h"
#include "model/analysis/steps/step_breakdown.h"
#include "model/trace/stacks.h"

namespace ks {

struct Finding {
    std::string kind;
    std::string message;  ///< What is wrong.
    std::string evidence; ///< The figures that show it.
    std::string action;
    double recoverableNs = 0; ///< For each step. Together, the findings never have more than the mean step.
    /// By how much the mean step would shorten, in the replay of `change`.
    std::optional<double> stepSavingNs;
    std::shared_ptr<const EventSelection> kernels; ///< Null for a finding about idle time.
    EventId event = kNoEvent;                      ///< The worst case.
    std::optional<TimeRange> idle;                 ///< The longest stretch, for a finding about idle time.
    Changes change;                                ///< What mends it; empty where the replay cannot say.
    bool isAlwaysShown = false;                    ///< It may cost little now, and will once the GPU's work shrinks.
    bool happensOnce = false;                      ///< So it costs a longer run less, and is listed after the rest.
    bool isAboutSpeed = false;       ///< It says that its kernels are slow, and not that they are needless.
    bool isInsideKernel = false;     ///< Its line is one of the kernel of `event`, and not of the host's code.
    std::optional<ProgramLine> line; ///< The one at fault, where stacks show it.
};

struct Diagnosis {
    Limit limit = Limit::Unknown;
    std::string headline;                ///< What bounds the loop, in a sentence or two.
    std::string caveat;                  ///< What the profiler itself may have done to that.
    std::string advice;                  ///< What to record for more.
    std::vector<Finding> findings;       ///< Most recoverable time first.
    std::vector<Note> notes;             ///< What no change of code can gain, and what was withheld.
    std::vector<std::string> violations; ///< The laws that it broke, before anything was withheld.
};

/// Gives the findings and the notes about GPU work, once. An event counts toward one at most.
using KernelFaults = std::function<void(const StepBreakdown& steps, Diagnosis& diagnosis)>;

/// Its pass over the events needs no steps, so it can run beside breakDownSteps(). `meaning` must outlive the result.
KernelFaults findKernelFaults(const Interpretation& meaning, const Filter& filter, const Progress& progress);

/// Runs every rule, and withholds what breaks a law.
Diagnosis diagnose(const Interpretation& meaning, const Filter& filter, const StepBreakdown& steps,
                   const KernelFaults& kernelFaults);

/// A sentence on how much the step would gain; empty where that is unknown.
std::string describeStepSaving(const Finding& finding);

/// Keeps those that matter to a step of `judgedNs`, ranked, and trims their costs to a mean step of `meanNs`.
std::vector<Finding> rankFindings(std::vector<Finding> findings, double judgedNs, double meanNs);

} // namespace ks
