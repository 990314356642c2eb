#pragma once

#include "model/interpretation/steps/steps.h"

namespace ks {

/// The ranges with which vLLM, SGLang or TensorRT-LLM mark their iterations, by start.
std::vector<EventId> findServersRanges(const StepEvidence& evidence);

/// Gives steps the phase, the batch and the tokens that a server's ranges in them state, and makes one step of each
/// round of speculative decoding. Returns whether any range did state them.
bool readServersRanges(const StepEvidence& evidence, Steps& steps);

} // namespace ks
