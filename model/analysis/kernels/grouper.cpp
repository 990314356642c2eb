#include "model/analysis/kernels/grouper.h"

#include "model/trace/short_name.h"

#include <fmt/core.h>

namespace ks {

StringId Grouper::groupOf(const GpuEvent& gpu) {
    if (m_by == GroupBy::Name) return kEmptyString;
    const Trace& trace = m_meaning.trace();
    const std::vector<std::uint32_t>& nodeOf = m_meaning.graphs().nodeOf;
    const std::uint64_t node = nodeOf.empty() ? 0 : nodeOf[trace.indexOf(gpu)];
    const StringId launcher = gpu.launcher != kNoEvent ? trace.events.name[gpu.launcher] : kEmptyString;
    const std::uint64_t key = m_by == GroupBy::Category   ? m_meaning.categoryIdOf(gpu)
                              : m_by == GroupBy::Operator ? node << 32 | launcher
                              : m_by == GroupBy::Shapes   ? m_meaning.creditOf(gpu).work
                              : m_by == GroupBy::Stream   ? trace.events.track[gpu.event]
                                                          : node;
    const auto [entry, isNew] = m_groups.try_emplace(key);
    if (isNew) entry->second = labels.intern(labelOf(gpu));
    return entry->second;
}

std::string Grouper::labelOf(const GpuEvent& gpu) const {
    const Trace& trace = m_meaning.trace();
    const Track& track = trace.tracks[trace.events.track[gpu.event]];
    const std::string_view launcher = m_meaning.siteOf(gpu).operatorName();
    const std::string& shapes = m_meaning.workOf(gpu).shapes;
    const GraphReplays& graphs = m_meaning.graphs();
    const GraphReplays::Node& node = graphs.nodes[graphs.nodeOf.empty() ? 0 : graphs.nodeOf[trace.indexOf(gpu)]];
    switch (m_by) {
    case GroupBy::Category: return m_meaning.categoryOf(gpu).label;
    case GroupBy::Stream: return track.process + ", " + track.name;
    case GroupBy::Operator: return launcher.empty() ? "(no operator)" : std::string(launcher);
    case GroupBy::Node:
        return node.graph == 0 ? "(in no graph)"
                               : fmt::format("Graph {}, node {}: {}", node.graph, node.position,
                                             shortName(trace.nameOf(gpu.event)));
    default:
        return launcher.empty() ? "(no operator)"
                                : fmt::format("{} {}", launcher, shapes.empty() ? "(no shapes)" : shapes);
    }
}

} // namespace ks
