#pragma once

#include "model/analysis/replay/step_graph.h"

namespace ks {

/// The lengths that a graph is replayed with.
struct Scenario {
    std::vector<double> durationsNs; ///< By node.
    std::vector<float> delaysNs;     ///< By edge; kNoEdge takes one away.
    double scale = 1;                ///< Of the result.

    static constexpr float kNoEdge = -HUGE_VALF;
    static Scenario asMeasured(const StepGraph& graph);
};

/// When each node starts and ends in a scenario. One pass, linear in edges.
struct Replay {
    std::vector<double> startsNs, endsNs;
    std::vector<std::uint32_t> binding; ///< The edge that set each start, or kNoNode.

    Replay() = default;
    Replay(const StepGraph& graph, const Scenario& scenario) { advance(graph, scenario, graph.nodes.size()); }
    /// Goes on from where it stopped, to just before `end`.
    void advance(const StepGraph& graph, const Scenario& scenario, std::size_t end);

    double beginOf(const StepGraph& graph, std::size_t period) const;
    /// For each of the graph's periods.
    std::vector<double> lengthsNs(const StepGraph& graph, const Scenario& scenario) const;
};

/// For each node, how much later it could end before the period would. Infinite where it has no bearing on that.
std::vector<double> slackOf(const StepGraph& graph, const Scenario& scenario, const Replay& replay, std::size_t period);

/// The scenario in which the host needs only this share of its traced time.
Scenario withoutTracing(const StepGraph& graph, double hostShare);

/// What turns a replay into one of the program without its profiler.
struct Calibration {
    double hostShare = 1, scale = 1;
};
/// `lengthOf` gives the median period for a share of the host's time. Nothing if `unprofiledNs` cannot be met.
std::optional<Calibration> calibrate(double unprofiledNs, const std::function<double(double)>& lengthOf);
std::string unmetCaveat(double unprofiledNs);

} // namespace ks
