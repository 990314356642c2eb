#pragma once

#include "model/interpretation/steps/steps.h"

namespace ks {

/// Once the steps have their periods, this decides which are warm-up, typical or slow, orders their phases, and draws
/// up the account. A detected loop loses its warm-up.
void accountForTime(const StepEvidence& evidence, Steps& steps);

} // namespace ks
