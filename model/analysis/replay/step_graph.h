#pragma once

#include "model/interpretation/interpretation.h"

#include <cmath>

namespace ks {

using NodeId = std::uint32_t;
constexpr NodeId kNoNode = UINT32_MAX;

/// What some steps of one phase waited for. It is small, and needs its trace no more. Nodes are in an order in which
/// every edge goes forward. Times are nanoseconds from `originNs`.
struct StepGraph {
    enum class Kind : std::uint8_t {
        Host,   ///< A thread's own time, up to the end of a call.
        Return, ///< From the end of what a call waited for to its return.
        Compute,
        Communication,
        Copy,
        Join ///< Takes no time.
    };
    enum class Reason : std::uint8_t { Order, Launch, Stream, Wait, ClosingWait, FullQueue };
    struct Node {
        double startNs = 0, durationNs = 0; ///< As measured.
        double earliestNs = -HUGE_VAL;      ///< Set by work that is not in the graph.
        EventId event = kNoEvent;
        GpuIndex work = kNoWork;
        std::uint32_t firstEdge = 0, step = 0;
        StringId name = kEmptyString; ///< Of the kernel, or of the host's range or operator.

        Kind kind = Kind::Join;
        bool isOwnWork = false; ///< A range of the user's, or a long stretch, that launches nothing.
        bool isTraced = false;  ///< Host time that the profiler stretches; a sleep or a read is not.
    };
    /// A node starts when the last of its edges allows.
    struct Edge {
        NodeId from = 0;
        float delayNs = 0; ///< After the end of `from`. A kernel may start before its call returns.
        Reason reason = Reason::Order;
    };
    struct Period {
        std::size_t step = 0; ///< An index into Interpretation::steps().
        std::string name;
        double beginNs = 0, lengthNs = 0; ///< As measured.
        NodeId first = 0, hostEnd = 0, end = 0;
        bool followsPrevious = false;
        bool hostLeads = false; ///< The host was ahead of the GPU where this run of steps began.
    };

    std::int64_t originNs = 0;
    std::vector<Node> nodes;
    std::vector<Edge> edges;
    std::vector<Period> periods;
    std::size_t firstSteps = 0; ///< The periods before this are the phase's first. The rest show its interruptions.
    StringPool names;
    std::string obstacle; ///< Why there are no nodes.

    std::pair<std::uint32_t, std::uint32_t> edgesOf(NodeId node) const {
        return {nodes[node].firstEdge,
                node + 1 < nodes.size() ? nodes[node + 1].firstEdge : static_cast<std::uint32_t>(edges.size())};
    }
};

constexpr bool isOnGpu(StepGraph::Kind kind) {
    return kind >= StepGraph::Kind::Compute && kind <= StepGraph::Kind::Copy;
}

struct GraphRequest {
    Phase phase = Phase::Step;
    std::size_t mostNodes = 0;
    std::optional<std::size_t> onlyStep;
    bool addsInterruptions = false; ///< A later step for each kind that the first steps lack.
};

/// Of `onlyStep`; or of the phase's first steps, as many as fit in about `mostNodes`, and at least three where they are
/// not huge.
StepGraph buildStepGraph(const Interpretation& meaning, const GraphRequest& request);

} // namespace ks
