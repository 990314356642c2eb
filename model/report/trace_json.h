#pragma once

// The JSON that the command line prints about a trace. Scripts rely on these field names.

#include "model/analysis/host/slice_ranking.h"
#include "model/analysis/ranks/ranks.h"
#include "model/core/json.h"

namespace ks {

/// Exact to the nanosecond; null for unknown.
Json microsecondsJson(std::optional<double> ns);
Json notesAsJson(const Trace& trace);
Json summaryAsJson(const Trace& trace, const TraceAnalysis& analysis);
Json jobAsJson(const JobAnalysis& job);
Json kernelsAsJson(const Trace& trace, const std::vector<KernelRow>& kernels, const RateBasis& basis);
Json slicesAsJson(std::span<const SliceRow> slices);

} // namespace ks
