#pragma once

#include "model/analysis/filter.h"
#include "model/trace/excerpt.h"

namespace ks {

/// Of the filter, only the range and the step count. Throws Error if no event is there.
Excerpt excerptOf(const Interpretation& meaning, const Filter& filter, const Progress& progress = {});

} // namespace ks
