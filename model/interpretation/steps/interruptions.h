#pragma once

#include "model/interpretation/steps/steps.h"

namespace ks {

/// Says what each interruption is spent in, and groups those that are alike. They must be added in order.
class InterruptionReader {
public:
    InterruptionReader(const StepEvidence& evidence, const Steps& steps);

    /// Whether code is compiled, loaded or captured then.
    bool prepares(TimeRange range) const;
    /// Whether any GPU work starts then.
    bool hasWork(TimeRange range) const { return !workIn(range).empty(); }

    void addInStep(TimeRange range, std::size_t step, bool hasOtherWork);
    /// An empty range is none.
    void addBetween(TimeRange range, std::size_t nextStep);
    void addWaiting(TimeRange range, std::size_t nextStep, InterruptionKind kind);

    void groupInto(Account& account) &&;

private:
    struct Entry {
        Interruption interruption;
        InterruptionKind kind = InterruptionKind::Pause;
        EventId owner = kNoEvent;
    };

    /// `surroundings` is the step's period, or the interruption itself between steps.
    void add(const Interruption& interruption, TimeRange surroundings, bool hasOtherWork);
    /// Of the marks of a kind that begin in `range`: the longest, and the time of all.
    std::pair<EventId, std::int64_t> marksIn(TimeRange range, Kind kind) const;
    EventId hostRangeOf(const Interruption& interruption, TimeRange surroundings) const;
    std::span<const GpuEvent> workIn(TimeRange range) const;
    InterruptionGroup groupOf(std::vector<const Entry*> members) const;

    const Trace& m_trace;
    const Steps& m_steps;
    std::vector<EventId> m_marks; ///< What compiles, loads or captures, and the profiler's pauses, by start.
    std::vector<Entry> m_entries;
};

} // namespace ks
