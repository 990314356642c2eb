#pragma once

#include "model/io/nsight/ncu_csv.h"
#include "model/trace/assembly/raw_trace.h"

namespace ks {

/// The launches laid end to end, since Nsight Compute records no start times. Throws Error if none has a duration.
RawTrace traceOfCounters(const NcuExport& counted);

} // namespace ks
