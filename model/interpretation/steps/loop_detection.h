#pragma once

#include "model/interpretation/steps/launch_sequence.h"

namespace ks {

struct DetectedLoop {
    std::vector<Pass> passes; ///< Empty where there is no loop.
    std::string method;
};

/// The program's loop, from its launches alone. docs/steps.md gives the method. It is linear in launches.
DetectedLoop detectLoop(const LaunchSequence& launches, const StepEvidence& evidence);

} // namespace ks
