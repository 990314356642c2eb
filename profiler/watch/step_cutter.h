#pragma once

#include "model/interpretation/interpretation.h"
#include "model/trace/watch_history.h"

#include <deque>

namespace ks {

/// A kernel, a copy or a memset, as far as cutting steps needs it.
struct StreamedWork {
    TimeRange range;
    std::uint64_t name = 0, shape = 0; ///< Hashes: of its name, and of that with its grid.
};

/// What ends a step: every `count`th launch of one kernel.
struct StepMarker {
    std::uint64_t name = 0;
    std::int64_t count = 1;
    std::int64_t sinceNs = 0;     ///< The end of a step, from which it holds.
    std::int64_t stepsBefore = 0; ///< Up to that time.
    bool trains = false;
    double drag = 0; ///< By what share tracing seems to lengthen those steps.
};

/// Nothing until the trace has some steady steps, unless it `isAll` that can be had. It is slow, so it is asked only
/// when no marker is known.
std::optional<StepMarker> findStepMarker(const Interpretation& meaning, bool isAll);

struct CutStep : WatchedStep {
    std::uint64_t signature = 0; ///< Steps with the same kernels on the same grids share it.
    TimeRange longestGap;
    bool followsPause = false;
};

/// Cuts a stream of GPU work into steps, at a constant cost for each event.
class StepCutter {
public:
    /// In about the order of their times.
    void add(const StreamedWork& work);
    /// Cuts the work that began before `settledNs`. With no marker, it keeps that for when there is one.
    std::vector<CutStep> cut(std::int64_t settledNs);

    /// Work before this time is missing. The step that was open is dropped, and so is the first after it.
    void resumeAt(std::int64_t timeNs) { m_resumptionsNs.push_back(timeNs); }

    void setMarker(const StepMarker& marker);
    /// It drops its marker when the GPU works on for long without it.
    const std::optional<StepMarker>& marker() const { return m_marker; }

private:
    std::deque<StreamedWork> m_waiting;
    std::optional<StepMarker> m_marker;
    CutStep m_open;
    std::deque<std::int64_t> m_resumptionsNs;
    bool m_isOpenWhole = true;
    std::int64_t m_seen = 0, m_busyUntilNs = 0, m_number = 0, m_usualLaunches = 0;
};

} // namespace ks
