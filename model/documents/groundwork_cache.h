#pragma once

#include "model/interpretation/interpretation.h"

namespace ks {

/// As Interpretation's constructor. Where the cache keeps the trace, it keeps the groundwork too.
Interpretation interpretWithCache(const std::shared_ptr<const Trace>& trace, Assumptions assumptions = {},
                                  const Progress& progress = {});

} // namespace ks
