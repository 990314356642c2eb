#pragma once

// The JSON that the command line prints about a trace. Scripts rely on these field names.

#include "model/analysis/kernel_ranking.h"
#include "model/analysis/slice_ranking.h"
#include "model/io/json.h"

namespace ks {

Json notesAsJson(const Trace& trace);
Json summaryAsJson(const Trace& trace, const Summary& summary);
Json kernelsAsJson(const std::vector<KernelRow>& kernels);
Json slicesAsJson(std::span<const SliceRow> slices);

} // namespace ks
