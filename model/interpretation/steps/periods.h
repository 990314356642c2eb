#pragma once

#include "model/interpretation/steps/steps.h"

namespace ks {

/// Once the steps have their ranges and their GPU events, this gives them their periods.
void measurePeriods(const StepEvidence& evidence, Steps& steps);

/// Whether the profiler's markers skip some numbers before this step, as they do between two cycles of its schedule.
bool hasUnrecordedSteps(const Steps& steps, std::size_t index);

} // namespace ks
