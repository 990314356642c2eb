#pragma once

#include "model/interpretation/steps/steps.h"

namespace ks {

/// One reason for or against taking something for the step.
struct LoopTest {
    std::string name;
    double points = 0;
    std::string reason;
};
double scoreOf(const std::vector<LoopTest>& tests);

/// A candidate for the step, as the user sees it.
struct StepChoice {
    StepRule rule;
    StepSource source = StepSource::None;
    std::string description;
    std::vector<LoopTest> tests;
    std::size_t count = 0;
    double periodNs = 0, gpuTimeNs = 0; ///< The medians of its main phase.
    double meanStepNs = 0;
};

/// The highest score first.
std::vector<StepChoice> listStepChoices(const StepEvidence& evidence);

/// The rule of another candidate, where `unprofiledNs` cannot be the time of the steps that `rule` found and can be the
/// time of that one's.
std::optional<StepRule> ruleThatFits(const StepEvidence& evidence, const StepRule& rule, const Steps& found,
                                     double unprofiledNs);

} // namespace ks
