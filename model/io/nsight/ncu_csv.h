#pragma once

#include "model/core/byte_source.h"
#include "model/core/progress.h"
#include "model/run/run.h"
#include "model/trace/events.h"

#include <span>

namespace ks {

/// One launch that Nsight Compute measured.
struct CountedLaunch {
    std::string name;
    Geometry geometry;
    int device = 0;
    std::optional<double> durationNs;
    Counters counters;
};

struct NcuExport {
    std::string deviceName; ///< Only the raw page has it.
    std::vector<CountedLaunch> launches;
};

/// Reads the details page or the raw page of `ncu --csv`. Nothing, with `source` untouched, for other text.
/// Throws Error for a unit that it does not know.
std::optional<NcuExport> readNcuCsv(ByteSource& source, const Progress& progress);

/// Of launches that together make one run of a kernel: bytes add up, and percents are weighted by time.
Counters combinedCounters(std::span<const CountedLaunch> launches);

} // namespace ks
