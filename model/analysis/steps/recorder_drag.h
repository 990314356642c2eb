#pragma once

#include "model/interpretation/interpretation.h"

namespace ks {

/// An estimate of the mean step without our recorder. Nothing for another profiler's trace, or where it cannot be told.
std::optional<double> unrecordedStepNs(const Interpretation& meaning);

} // namespace ks
