#pragma once

#include "model/interpretation/steps/steps.h"

namespace ks {

/// Once the steps have their ranges and their GPU events: their periods, the phases' order, and the start-up.
void measurePeriods(const StepEvidence& evidence, Steps& steps);

} // namespace ks
