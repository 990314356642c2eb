#pragma once

#include "model/core/progress.h"
#include "model/interpretation/interpretation.h"

#include <algorithm>

namespace ks {

/// The GPU events that a finding is about.
struct EventSelection {
    std::string label;
    std::vector<bool> members; ///< By index into Trace::gpuEvents.
};

/// The part of a trace that figures are about.
struct Filter {
    std::optional<TimeRange> range;  ///< Events that overlap it count whole; busy time is clipped to it.
    std::optional<std::size_t> step; ///< GPU events that this step launched; host events in its window.
    std::optional<std::size_t> device;
    std::optional<CategoryId> category;
    Pattern name;
    std::shared_ptr<const EventSelection> selection;
    std::optional<Phase> phase; ///< GPU events that its steps launched.

    /// Without what chooses among kernels.
    Filter inTime() const { return {.range = range, .step = step, .device = device, .phase = phase}; }
};

/// The phase that verdicts and figures for each step are about: the filter's, or else the main one among those in view.
Phase judgedPhase(const Interpretation& meaning, const Filter& filter);

inline bool isInPhase(const Interpretation& meaning, const GpuEvent& gpu, Phase phase) {
    return meaning.stepOf(gpu) != kOutsideSteps && meaning.steps()[meaning.stepOf(gpu)].phase == phase;
}

/// Picks the GPU events that count towards figures for each step, and says what to divide their totals by.
class StepCounter {
public:
    StepCounter(const Interpretation& meaning, const Filter& filter);
    /// Returns whether it counts.
    bool add(const GpuEvent& gpu);
    /// A kernel that some steps lack is still spread over all; only warm-up, a step or a range leaves steps out.
    double count() const;

private:
    const Interpretation& m_meaning;
    Phase m_phase;
    bool m_countsWarmUp = false;
    std::vector<bool> m_seen;
};

/// The time that the filter covers: its range, else its step, else all activity.
TimeRange windowOf(const Interpretation& meaning, const Filter& filter);

/// Remembers a pattern's verdict on each interned name.
class NameMatcher {
public:
    NameMatcher(const Trace& trace, Pattern pattern);
    bool matches(EventId event);

private:
    const Trace& m_trace;
    Pattern m_pattern;
    std::vector<std::optional<bool>> m_verdicts;
};

/// Calls `visit` for each GPU event that passes the filter, by start time.
template <class Visit>
void forEachGpuEvent(const Interpretation& meaning, const Filter& filter, const Progress& progress, Visit visit) {
    const Trace& trace = meaning.trace();
    NameMatcher names(trace, filter.name);
    std::size_t seen = 0;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        progress.checkCancelAt(seen++);
        if (filter.selection && !filter.selection->members[seen - 1]) continue;
        if (filter.device && gpu.device != *filter.device) continue;
        if (filter.category && meaning.categoryIdOf(gpu) != *filter.category) continue;
        if (filter.step && meaning.stepOf(gpu) != static_cast<std::int32_t>(*filter.step)) continue;
        if (filter.phase && !isInPhase(meaning, gpu, *filter.phase)) continue;
        if (filter.range && !filter.range->overlaps(trace.events.startNs[gpu.event], trace.events.endNs(gpu.event)))
            continue;
        if (names.matches(gpu.event)) visit(gpu);
    }
}

} // namespace ks
