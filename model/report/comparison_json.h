#pragma once

#include "model/analysis/diff/trace_diff.h"
#include "model/analysis/runs/comparison.h"
#include "model/core/json.h"

namespace ks {

// What `compare` and `diff` print. Scripts rely on these field names.

/// With `listsWithin`, also each kernel's smallest list within that percent.
Json comparisonAsJson(const Comparison& comparison, std::optional<double> listsWithin = std::nullopt);
Json diffAsJson(const TraceDiff& diff);

} // namespace ks
