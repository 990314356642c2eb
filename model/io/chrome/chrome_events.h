#pragma once

#include "model/trace/assembly/raw_trace.h"

namespace ks {

/// A Chrome trace as it was read. The format says only that events are slices; what they mean is left to a dialect,
/// which can be told only once the whole file is here.
struct ChromeEvents {
    struct Text {
        EventId event;
        StringId text; ///< In `texts`.
    };

    RawTrace raw;
    std::size_t knownEvents = 0; ///< Those with a phase that the format defines.

    // Arguments that some dialect needs, in the order of their events.
    StringPool texts;
    Flat<Text> facts; ///< Those that isOperatorFact() names, as one JSON object.
    Flat<Text> taskTypes;
    Flat<RawTrace::Tag> stepNumbers;

    void append(ChromeEvents&& batch);
    /// As RawTrace's.
    void reserveFor(double factor);
    void checkLimits(std::size_t memoryLimitBytes) const;
};

} // namespace ks
