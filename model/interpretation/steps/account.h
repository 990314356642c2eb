#pragma once

#include "model/trace/events.h"

#include <optional>

namespace ks {

enum class InterruptionKind : std::uint8_t {
    Pause, ///< The GPU has nothing to do, and the trace shows at most the range that the host is in.
    Loading,
    Compilation,
    Capture,
    OtherWork, ///< GPU work that the usual step lacks, such as an evaluation or a checkpoint.
    // The program is not to blame for the rest.
    Profiler,
    Unrecorded, ///< The profiler left steps out.
    Request     ///< A server has none to work on.
};
constexpr const char* kInterruptionKinds[] = {"pause",      "loading",  "compilation", "graph_capture",
                                              "other_work", "profiler", "unrecorded",  "request"};

/// Time in the loop that the usual step does not have.
struct Interruption {
    TimeRange range;
    std::size_t step = 0; ///< In whose period it lies, or else the next step of the loop.
    bool isInStep = false;
    std::uint32_t group = 0;
};

/// Interruptions of one kind, with one owner and of about one length.
struct InterruptionGroup {
    InterruptionKind kind = InterruptionKind::Pause;
    EventId owner = kNoEvent; ///< The host's range or call that the longest is spent in.
    EventId event = kNoEvent; ///< That, or else the GPU's next event.
    std::size_t count = 0, firstStep = 0;
    TimeRange longest;
    std::int64_t totalNs = 0;
    double medianNs = 0;
    std::optional<double> stepsApart; ///< The median, where there are several.
    /// What the GPU does in all of them.
    std::int64_t launches = 0, gpuTimeNs = 0, downloadNs = 0;

    bool isProgramsOwn() const { return kind < InterruptionKind::Profiler; }
    /// Whether it counts towards what limits the loop. What happens once may never happen again.
    bool isJudged() const { return isProgramsOwn() && count > 1; }
};

/// Where all of a trace's time goes: start-up, the loop and shut-down; and within the loop, steps and interruptions.
struct Account {
    std::int64_t startupNs = 0, shutdownNs = 0;
    TimeRange loop;
    /// The steps from the first to before the end lie in the loop. Those of other work are not counted.
    std::size_t firstStep = 0, endStep = 0, stepCount = 0;
    std::int64_t interruptedNs = 0;
    std::vector<Interruption> interruptions; ///< In order.
    std::vector<InterruptionGroup> groups;   ///< Most time first.

    bool holds(std::size_t step) const { return step >= firstStep && step < endStep; }
    double perStep(std::int64_t ns) const {
        return static_cast<double>(ns) / static_cast<double>(std::max<std::size_t>(1, stepCount));
    }
    std::int64_t timeOf(InterruptionKind kind) const {
        std::int64_t totalNs = 0;
        for (const InterruptionGroup& group : groups) totalNs += group.kind == kind ? group.totalNs : 0;
        return totalNs;
    }
    /// Steps that the profiler left out cannot be counted, so their time is not either.
    double meanStepNs() const { return perStep(loop.lengthNs() - timeOf(InterruptionKind::Unrecorded)); }
    /// What the interruptions that recur cost each step.
    double judgedInterruptionNs() const {
        std::int64_t totalNs = 0;
        for (const InterruptionGroup& group : groups) totalNs += group.isJudged() ? group.totalNs : 0;
        return perStep(totalNs);
    }
};

} // namespace ks
