#pragma once

#include "model/interpretation/steps/steps.h"

namespace ks {

// The host's ranges that are steps, by start.

std::vector<EventId> findMarkers(const StepEvidence& evidence);
/// The outermost of those whose names have `expression`.
std::vector<EventId> findRanges(const StepEvidence& evidence, const std::string& expression);
/// An inference server's iterations, or a range that repeats with a counter.
std::vector<EventId> findKnownRanges(const StepEvidence& evidence);

/// Gives steps the phase, the batch and the tokens that a server's ranges in them state. Returns whether any did.
bool readServersRanges(const StepEvidence& evidence, std::vector<Step>& steps);

} // namespace ks
