#include "model/analysis/host/operator_tree.h"

#include "model/core/text.h"
#include "model/trace/short_name.h"

#include <algorithm>
#include <unordered_map>

#include <ranges>

namespace ks {
namespace {

/// Deeper than any model's; it bounds the cost of a malformed trace.
constexpr std::size_t kDeepest = 200;

struct Frame {
    StringId name;
    FrameKind kind;
};

class TreeBuilder {
public:
    TreeBuilder(const Interpretation& meaning, const TreeOptions& options)
        : m_meaning(meaning), m_trace(meaning.trace()), m_options(options) {
        const Trace& trace = m_trace;
        m_tree.nodes.push_back({.name = "All GPU work"});
        for (const Flow& flow : trace.flows) {
            if (trace.events.role[flow.from] != Role::Operator || trace.events.role[flow.to] != Role::Operator)
                continue;
            // The engine's own range also holds the sums that reduce a broadcast gradient.
            const EventId outer = trace.parents[flow.to];
            m_forwardOf[outer != kNoEvent && trace.events.kind[outer] == Kind::RunsBackward ? outer : flow.to] =
                flow.from;
        }
    }

    void add(const GpuEvent& gpu) {
        m_stack = {{m_trace.events.name[gpu.event], FrameKind::Kernel}};
        bool isBackward = false;
        std::size_t visited = 0;
        for (EventId id = gpu.launcher != kNoEvent ? gpu.launcher : gpu.launch;
             id != kNoEvent && ++visited < kDeepest;) {
            const auto forward = isBackward ? m_forwardOf.end() : m_forwardOf.find(id);
            if (forward != m_forwardOf.end()) {
                m_stack.push_back({kEmptyString, FrameKind::Backward});
                isBackward = true;
                id = forward->second;
            }
            if (const auto kind = kindOf(id))
                m_stack.push_back(isBackward && kind == FrameKind::Annotation && isForwardPass(id)
                                      ? Frame{kEmptyString, FrameKind::Backward}
                                      : Frame{m_trace.events.name[id], *kind});
            id = m_trace.parents[id];
        }
        if (!m_options.bottomUp) std::ranges::reverse(m_stack);
        std::size_t node = 0;
        count(node, gpu, isBackward);
        for (const Frame& frame : m_stack) count(node = childOf(node, frame), gpu, isBackward);
    }

    OperatorTree finish() {
        for (OperatorTree::Node& node : m_tree.nodes)
            std::ranges::stable_sort(node.children, std::greater(),
                                     [&](std::size_t child) { return m_tree.nodes[child].timeNs; });
        return std::move(m_tree);
    }

private:
    /// A range that the user called the forward pass must hold no backward work.
    bool isForwardPass(EventId range) {
        static const Pattern forward("forward|fwd", Pattern::Case::Ignored);
        const auto [entry, isNew] = m_isForward.try_emplace(m_trace.events.name[range]);
        if (isNew) entry->second = forward.foundIn(m_trace.nameOf(range));
        return entry->second;
    }

    /// Nothing for a frame that is left out.
    std::optional<FrameKind> kindOf(EventId id) {
        switch (m_trace.events.role[id]) {
        case Role::Annotation: return m_options.annotations ? std::optional(FrameKind::Annotation) : std::nullopt;
        case Role::Operator: return m_options.operators ? std::optional(FrameKind::Operator) : std::nullopt;
        case Role::Launch:
            return m_trace.events.kind[id] == Kind::LaunchesGraph ? std::optional(FrameKind::Operator) : std::nullopt;
        case Role::Python: break;
        default: return std::nullopt;
        }
        m_tree.hasStacks = true;
        if (m_trace.events.kind[id] == Kind::Module)
            return m_options.modules ? std::optional(FrameKind::Module) : std::nullopt;
        return m_options.python && m_trace.events.kind[id] != Kind::FrameworkFrame ? std::optional(FrameKind::Python)
                                                                                   : std::nullopt;
    }

    std::size_t childOf(std::size_t parent, const Frame& frame) {
        const auto [entry, isNew] = m_children.try_emplace(
            std::uint64_t{parent} << 35 | std::uint64_t{frame.name} << 3 | static_cast<unsigned>(frame.kind),
            m_tree.nodes.size());
        if (!isNew) return entry->second;
        const std::string_view name = m_trace.strings[frame.name];
        m_tree.nodes[parent].children.push_back(entry->second);
        m_tree.nodes.push_back({.name = frame.kind == FrameKind::Backward ? "(backward)"
                                        : frame.kind == FrameKind::Kernel ? shortName(name)
                                                                          : elided(name, 200),
                                .kind = frame.kind,
                                .parent = parent});
        return entry->second;
    }

    void count(std::size_t index, const GpuEvent& gpu, bool isBackward) {
        OperatorTree::Node& node = m_tree.nodes[index];
        const std::int64_t durationNs = m_trace.events.durationNs[gpu.event];
        if (node.count == 0 || durationNs > m_trace.events.durationNs[node.longestEvent])
            std::tie(node.longestEvent, node.category) = std::pair(gpu.event, m_meaning.categoryIdOf(gpu));
        node.add(durationNs);
        if (isBackward) node.backwardNs += durationNs;
    }

    const Interpretation& m_meaning;
    const Trace& m_trace;
    TreeOptions m_options;
    OperatorTree m_tree;
    std::unordered_map<EventId, EventId> m_forwardOf;
    std::unordered_map<std::uint64_t, std::size_t> m_children;

    std::unordered_map<StringId, bool> m_isForward;
    std::vector<Frame> m_stack;
};

} // namespace

OperatorTree buildOperatorTree(const Interpretation& meaning, const Filter& filter, const TreeOptions& options,
                               const Progress& progress) {
    TreeBuilder builder(meaning, options);
    forEachGpuEvent(meaning, filter, progress, [&](const GpuEvent& gpu) { builder.add(gpu); });
    return builder.finish();
}

const char* nameOf(FrameKind kind) {
    constexpr const char* kNames[] = {"", "annotation", "module", "python", "operator", "backward", "kernel"};
    return kNames[static_cast<std::size_t>(kind)];
}

} // namespace ks
