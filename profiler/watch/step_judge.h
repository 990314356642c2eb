#pragma once

#include "profiler/watch/step_cutter.h"

namespace ks {

/// Steps in a row that took much longer than usual.
struct SlowSteps {
    CutStep worst;
    TimeRange range;
    std::int64_t count = 0;
    WatchedStep usual;
    bool isGpuSlower = false; ///< Its usual kernels took the time, and not the GPU's waiting.
};

/// A lasting change from how the run began.
struct Drift {
    const char* kind;
    std::string message;
};

/// Knows one loop's usual step, and says what stands out from it.
class StepJudge {
public:
    struct Verdict {
        std::optional<SlowSteps> slow; ///< Once for each such run of steps.
        std::vector<Drift> drifts;
    };
    Verdict add(const CutStep& step);

    /// The slow steps that the last one is among.
    const std::optional<SlowSteps>& run() const { return m_run; }
    /// Medians of the recent steps; zeroes before the first.
    const WatchedStep& usual() const { return m_usual; }

private:
    void updateUsual();
    /// What it takes beyond the usual step, apart from any work that that lacks.
    std::int64_t excessOf(const CutStep& step) const;
    bool hasUsualWork(const CutStep& step) const;
    std::vector<Drift> findDrifts(const CutStep& step);

    std::deque<CutStep> m_recent;
    WatchedStep m_usual;
    std::int64_t m_count = 0;

    std::optional<SlowSteps> m_run;
    std::int64_t m_runExcessNs = 0;
    bool m_hasToldOfRun = false;

    std::optional<WatchedStep> m_first; ///< The usual step once the run had settled.
    std::int64_t m_toldNs = 0, m_toldBytes = 0, m_lastBytes = 0;
    int m_slowLooks = 0, m_rises = 0;
};

} // namespace ks
