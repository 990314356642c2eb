#pragma once

#include "model/qt/trace_document.h"

namespace ks {

/// "Main thread" for "thread 4521 (python3.8)". A counter's leaves out the unit.
std::string shownNameOf(const Trace& trace, const Track& track);
/// "GPU 0" for a device's rows that the file leaves unnamed.
std::string shownProcessOf(const Trace& trace, const Track& track);
/// A counter's largest value, with its unit.
std::string scaleOf(const TraceDocument& document, TrackId track);
/// What follows the heading of the process whose first track this is.
std::string noteOnProcess(const TraceDocument& document, TrackId first);
/// It holds nothing but the profiler's own spans and marks.
bool isBookkeeping(const Trace& trace, const Track& track);

} // namespace ks
