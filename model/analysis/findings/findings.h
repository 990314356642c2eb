#pragma once

#include "model/analysis/steps/step_breakdown.h"

namespace ks {

struct Finding {
    std::string kind;
    std::string message;  ///< What is wrong.
    std::string evidence; ///< The figures that show it.
    std::string action;
    double recoverableNs = 0; ///< For each step. Together, the findings never have more than the step.
    /// Of GPU work: the part of that by which the step would shorten.
    std::optional<double> stepSavingNs;
    std::shared_ptr<const EventSelection> kernels; ///< Null for a finding about idle time.
    EventId event = kNoEvent;                      ///< The worst case.
};

struct Diagnosis {
    std::string headline;          ///< What bounds the step, in one sentence.
    std::string caveat;            ///< What the profiler itself may have done to that.
    std::string advice;            ///< What to record for more.
    std::vector<Finding> findings; ///< Most recoverable time first.
};

Diagnosis diagnose(const Interpretation& meaning, const Filter& filter, const StepBreakdown& steps,
                   const Progress& progress = {});

/// A sentence on how much of a finding's GPU time the step would gain; empty for a finding about idle time.
std::string describeStepSaving(const Finding& finding);

/// The findings about GPU work. An event counts toward one at most.
std::vector<Finding> findKernelFaults(const Interpretation& meaning, const Filter& filter, const StepBreakdown& steps,
                                      const Progress& progress);

/// Keeps those that matter, ranked, and trims their savings to the step.
std::vector<Finding> rankFindings(std::vector<Finding> findings, double stepNs);

} // namespace ks
