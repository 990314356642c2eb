#pragma once

#include "model/analysis/filter.h"
#include "model/report/report.h"

namespace ks {

/// For a page: the busiest streams, and the host's waits, over the filter's range or step; or else over a typical step.
Report timelinePicture(const Interpretation& meaning, const Filter& filter);

} // namespace ks
