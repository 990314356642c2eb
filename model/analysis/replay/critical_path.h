#pragma once

#include "model/analysis/replay/replay.h"
#include "model/analysis/steps/step_breakdown.h"

namespace ks {

enum class PathKind : std::uint8_t { Gpu, Host, Communication, Copies, Latency };
constexpr const char* kPathKinds[] = {"gpu", "host", "communication", "copies", "latency"};
inline const char* nameOf(PathKind kind) { return kPathKinds[static_cast<std::size_t>(kind)]; }

/// The chain of work and waits that sets one step's length.
struct CriticalPath {
    struct Piece {
        PathKind kind = PathKind::Latency;
        double timeNs = 0;
        TimeRange measured; ///< Where the trace has it.
        EventId event = kNoEvent;
        GpuIndex work = kNoWork;
        std::size_t rank = 0;
    };
    struct Part {
        PathKind kind = PathKind::Latency;
        std::string name;
        double timeNs = 0;
        std::size_t count = 0;
        EventId event = kNoEvent; ///< Of its longest piece.
    };
    std::string step;
    double lengthNs = 0;
    std::vector<Piece> pieces; ///< In order.
    std::vector<Part> parts;   ///< Most time first; they add up to the length.

    double timeOf(PathKind kind) const;
    /// The gaps between kernels count as the GPU's.
    Limit limit() const;
};

/// One rank of a replayed job, or the only one.
struct RankReplay {
    const StepGraph* graph = nullptr;
    Scenario scenario;
    Replay replay;
    double clockNs = 0; ///< Added to its times, it gives the first rank's.
    std::string label;  ///< Put before the names of its parts.
    /// For a collective at which it waited: the rank that came last, and that one's node.
    std::map<NodeId, std::pair<std::size_t, NodeId>> awaited;
};

CriticalPath criticalPathOf(std::span<const RankReplay> ranks, std::size_t rank, std::size_t period);

} // namespace ks
