#pragma once

#include "model/core/progress.h"
#include "model/trace/trace.h"

namespace ks {

/// The processes of a trace that holds a whole job, in the order of their devices; none for any other trace.
std::vector<StringId> ranksIn(const Trace& trace);

/// One of those as a trace of its own. Its source is "FILE#rank2", which loadTrace() opens.
Trace extractRank(const Trace& trace, std::size_t rank, const Progress& progress = {});

/// Where several processes work on GPUs, the first as a trace of its own; else the trace itself.
std::shared_ptr<const Trace> firstWorkerOf(const std::shared_ptr<const Trace>& trace, const Progress& progress = {});

} // namespace ks
