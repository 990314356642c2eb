#pragma once

#include "model/interpretation/interpretation.h"

namespace ks {

/// "Pause", "Compilation".
const char* labelOf(InterruptionKind kind);
/// "7 pauses of 440 ms", or "one compilation of 1.2 s".
std::string describeGroup(const InterruptionGroup& group);
/// "every 10 steps", or "once, before step 7".
std::string describeFrequency(const Interpretation& meaning, const InterruptionGroup& group);
/// A sentence on what the host and the GPU do then.
std::string describeContent(const Interpretation& meaning, const InterruptionGroup& group);

/// " at train.py(31): step", from the innermost of the user's own frames round a host event; empty with no stacks.
std::string sourceLineOf(const Trace& trace, EventId event);

} // namespace ks
