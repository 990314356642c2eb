#pragma once

#include "model/interpretation/steps/launch_sequence.h"
#include "model/interpretation/steps/step_choices.h"

namespace ks {

/// Something that could be the program's step.
struct StepCandidate {
    StepSource source = StepSource::None;
    std::string description; ///< "A pass of 47 GPU events".
    std::vector<LoopTest> tests;
    std::vector<EventId> ranges; ///< For markers and ranges.
    std::vector<Pass> passes;    ///< For a loop in the launches.
};

/// The profiler's markers, or else a server's ranges. No other candidate can outscore these.
std::optional<StepCandidate> statedCandidate(const StepEvidence& evidence);
/// The highest score first. The whole trace is always among them.
std::vector<StepCandidate> findCandidates(const StepEvidence& evidence, const LaunchSequence& launches);

/// The steps of a candidate, with their periods and their account. `launches` is made when it is needed.
Steps stepsOf(const StepEvidence& evidence, const StepCandidate& candidate, std::optional<LaunchSequence>& launches);

} // namespace ks
