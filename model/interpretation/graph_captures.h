#pragma once

#include "model/interpretation/dependencies.h"

#include <memory>

namespace ks {

/// Where on the host a GPU event came from. For a replayed kernel that is the graph's capture, which may be another
/// trace.
struct LaunchSite {
    const Trace* trace = nullptr;
    EventId call = kNoEvent, launcher = kNoEvent; ///< The launcher is the innermost operator round the call.
    std::string_view operatorName() const {
        return launcher != kNoEvent ? trace->nameOf(launcher) : std::string_view();
    }
};

struct GraphReplays {
    struct Node {
        std::uint32_t graph = 0, position = 0; ///< Both from 1.
        LaunchSite site;                       ///< With no trace where its capture is unknown.
    };
    std::vector<Node> nodes{1};
    std::vector<std::uint32_t> nodeOf; ///< For each GPU event, 0 unless a graph replayed it. Empty where none did.
    std::vector<std::string> report;

    LaunchSite siteOf(const Trace& trace, const GpuEvent& gpu) const {
        const Node& node = nodes[nodeOf.empty() ? 0 : nodeOf[trace.indexOf(gpu)]];
        return node.site.trace != nullptr ? node.site : LaunchSite{&trace, gpu.launch, gpu.launcher};
    }
};

/// Tells the graphs and their nodes apart, and finds each graph's capture in the trace or in `attached`, which must
/// outlive the result.
GraphReplays findGraphReplays(const Trace& trace, const Dependencies& dependencies,
                              const std::vector<std::shared_ptr<const Trace>>& attached, const Progress& progress);

} // namespace ks
