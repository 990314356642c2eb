#pragma once

#include "model/run/run.h"

namespace ks {

/// A config that is right on one shape may be wrong on another, and whoever copies it must know. Fills Config::wrongOn
/// from the run's own results, and warns of each such winner.
void markWrongElsewhere(Run& run);

} // namespace ks
