#pragma once

#include "model/columns/schema.h"
#include "model/trace/events.h"
#include "model/trace/tables/frames.h"

namespace ks {

// What a thread can be doing.
inline constexpr char kRunning[] = "running", kWaitingForCore[] = "waiting for a core",
                      kWaitingForGil[] = "waiting for the GIL", kAsleep[] = "asleep", kInIo[] = "in I/O";

/// The function of a frame that stands for Python's collector.
inline constexpr char kCollectingGarbage[] = "(collecting garbage)";
/// The function of a frame above which lie the frames of the thread that holds the GIL.
inline constexpr char kHoldingGil[] = "(another thread, which holds the GIL)";

/// Of the slices that draw them on the timeline, which no file holds.
inline constexpr char kSampledFrameCategory[] = "sampled stack";

/// About how far apart our own samples are. A row ends at the moment of its last.
constexpr std::int64_t kSamplePeriodNs = 1'000'000;

/// A time in which every sample of a thread found the same.
struct StackSample {
    std::int64_t startNs = 0;
    std::int64_t durationNs = 0;
    StackId stack = kNoStack;
    TrackId track = 0;
    StringId state = kEmptyString;

    static constexpr const char* kTable = "stack_samples";
    static constexpr const char* kHelp = "A row for each time in which the samples of a thread were alike.";
    static constexpr auto schema() {
        return std::tuple(
            member<Holds::Start>(&StackSample::startNs, "start_ns", "Nanoseconds from the trace's start."),
            member<Holds::Duration>(&StackSample::durationNs, "duration_ns", "Nanoseconds."),
            member(&StackSample::stack, "stack", "Its innermost frame; 0 for none."),
            member<Holds::Track>(&StackSample::track, "thread", "The thread's name."),
            member<Holds::Text>(
                &StackSample::state, "state",
                "running, waiting for a core, waiting for the GIL, asleep or in I/O; empty if unknown."));
    }
};

} // namespace ks
