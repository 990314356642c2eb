#pragma once

// The tolerant reading of a Chrome trace's three parts: what precedes the event list, the list, and what follows.

#include "model/trace/notes.h"

#include <map>
#include <optional>

namespace ks {

/// Top-level members other than the events, as valid JSON. Large ones are left out.
using TraceProperties = std::map<std::string, std::string>;

struct TraceHeader {
    bool isObject = false;  ///< The object form; otherwise a bare list, which need not be closed.
    std::size_t length = 0; ///< Up to and including the list's bracket.
    TraceProperties properties;
    FaultTally faults;
};

/// Nothing if more text is needed. Throws Error if the text is not a trace.
std::optional<TraceHeader> readTraceHeader(std::string_view text, bool endsFile);

struct RepairedEvents {
    std::string json;       ///< A valid list, each event on the line that it had in the text.
    std::size_t length = 0; ///< How much of the text this covers; the rest needs more text, or follows the list.
    bool endsList = false;
    bool closesList = false; ///< It ended with its bracket, not with the file.
    FaultTally faults;
};

/// `text` starts where an event may. Repairs or skips single events.
RepairedEvents repairEvents(std::string_view text, bool endsFile, bool inObject);

/// `text` is all that follows the event list.
FaultTally readTraceTrailer(std::string_view text, bool inObject, TraceProperties& properties);

} // namespace ks
