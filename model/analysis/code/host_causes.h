#pragma once

#include "model/analysis/code/host_time.h"

namespace ks {

/// Time for each step, by the user's line.
struct TimeByLine {
    struct Part {
        FrameIndex frame = 0; ///< The stack that has most of it.
        double ns = 0, frameNs = 0;
    };
    double ns = 0;
    std::map<LineIndex, Part> parts;

    void add(const Stacks& stacks, FrameIndex frame, double addedNs);
    /// Those that have a line, the largest first.
    std::vector<Part> largest() const;
};

/// One thing that the host does while the GPU has nothing queued.
struct HostCause : TimeByLine {
    HostActivity activity = HostActivity::OwnWork;
    bool happensOnce = false;
    double typicalNs = 0;                 ///< The part that is in steps which are not interrupted.
    std::map<std::size_t, double> groups; ///< The parts that are in the account's groups of interruptions.
    TimeRange longest;
    TimeByLine calledBack; ///< The part that is in the user's own code, below the line that answers for it.
};

/// What the samples say of the time for which the host leaves the GPU idle.
struct HostCauses {
    std::shared_ptr<const Stacks> stacks;
    std::vector<HostCause> causes; ///< The largest first.
    std::vector<bool> explains;    ///< By group of interruptions: whether its time is among the causes.
    /// What is left of a typical step's idle time: after each wait, by the wait's line; and between launches.
    TimeByLine afterWaits, betweenLaunches;
    /// What the causes have taken of those two.
    double takenAfterWaitsNs = 0, takenBetweenLaunchesNs = 0;

    /// The time of the causes with that activity.
    double nsOf(HostActivity activity) const;
    /// If not, the trace has at most its calls' stacks, and there are no causes.
    bool areSampled() const { return stacks && !stacks->samples.empty(); }
};

/// Empty for a trace with no tables of stacks.
HostCauses findHostCauses(const Interpretation& meaning, const StepBreakdown& steps);

} // namespace ks
