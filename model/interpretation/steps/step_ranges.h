#pragma once

#include "model/interpretation/steps/steps.h"

namespace ks {

// The host's ranges that are steps, by start.

std::vector<EventId> findMarkers(const StepEvidence& evidence);
/// The outermost of those whose names have `expression`.
std::vector<EventId> findRanges(const StepEvidence& evidence, const std::string& expression);
/// For each name that comes with a counter, as "step 17" does.
std::vector<std::vector<EventId>> findCountedRanges(const StepEvidence& evidence);

/// The host's ranges of a role up to `lastRole` whose names `accepts`, which sees each name once. Of those that nest,
/// only the outermost.
std::vector<EventId> outermostRanges(const StepEvidence& evidence, Role lastRole,
                                     const std::function<bool(std::string_view)>& accepts);

} // namespace ks
