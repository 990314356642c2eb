#pragma once

#include "model/interpretation/interpretation.h"
#include "model/io/chrome/chrome_trace_reader.h"
#include "model/io/loading.h"
#include "model/trace/trace.h"

namespace ks::testing {

/// Loads text through the whole reader. Throws Error.
std::shared_ptr<const Trace> traceFrom(std::string bytes, std::size_t chunkBytes = kTraceChunkBytes);

/// Every figure of the analyses as text, with the notes' kinds and counts. Equal for the same events in any order.
std::string analysisFingerprint(const Trace& trace);

/// Also every event's arguments and each note's place. Equal for the same file read in any way.
std::string fileFingerprint(const Trace& trace);

/// It does not keep the trace alive.
Interpretation meaningOf(const Trace& trace);

} // namespace ks::testing
