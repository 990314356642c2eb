#pragma once

// What each kind of document says, as one self-contained HTML file.

#include "model/analysis/diff/trace_diff.h"
#include "model/analysis/memory/memory_profile.h"
#include "model/analysis/ranks/ranks.h"
#include "model/analysis/runs/comparison.h"

namespace ks {

/// `analysis` is that of `filter`.
std::string traceReport(const Trace& trace, const Filter& filter, const TraceAnalysis& analysis,
                        const Progress& progress = {});
std::string jobReport(const JobAnalysis& job);
std::string snapshotReport(const Path& source, const std::vector<MemoryProfile>& profiles);
std::string diffReport(const TraceDiff& diff);
/// Of one run, or of several against their baseline.
std::string runReport(const std::shared_ptr<const Comparison>& comparison);

} // namespace ks
