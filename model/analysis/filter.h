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
};

/// What to divide totals by to have them for each step.
class StepCounter {
public:
    explicit StepCounter(const Interpretation& meaning) : m_seen(meaning.steps().size()) {}
    void add(std::int32_t step) {
        if (step != kOutsideSteps) m_seen[step] = true;
    }
    /// A kernel that some steps lack is still spread over all; only a step or a range leaves steps out.
    double count(const Filter& filter) const {
        return static_cast<double>(
            std::max<std::size_t>(1, filter.step || filter.range ? std::ranges::count(m_seen, true) : m_seen.size()));
    }

private:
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
        if (filter.range && !filter.range->overlaps(trace.events.startNs[gpu.event], trace.events.endNs(gpu.event)))
            continue;
        if (names.matches(gpu.event)) visit(gpu);
    }
}

} // namespace ks
