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
    TreeBuilder(const Trace& trace, const TreeOptions& options)
        : m_trace(trace), m_options(options), m_kinds(trace.strings.size()) {
        m_tree.nodes.push_back({.name = "All GPU work"});
        for (const Flow& flow : trace.flows) {
            if (trace.events.role[flow.from] != Role::Operator || trace.events.role[flow.to] != Role::Operator)
                continue;
            // The engine's own range also holds the sums that reduce a broadcast gradient.
            const EventId outer = trace.parents[flow.to];
            m_forwardOf[outer != kNoEvent && trace.nameOf(outer).starts_with("autograd::engine") ? outer : flow.to] =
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
            if (const auto kind = kindOf(id)) m_stack.push_back({m_trace.events.name[id], *kind});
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
    /// Nothing for a frame that is left out.
    std::optional<FrameKind> kindOf(EventId id) {
        switch (m_trace.events.role[id]) {
        case Role::Annotation: return m_options.annotations ? std::optional(FrameKind::Annotation) : std::nullopt;
        case Role::Operator: return m_options.operators ? std::optional(FrameKind::Operator) : std::nullopt;
        case Role::Launch:
            return contains(m_trace.nameOf(id), "GraphLaunch") ? std::optional(FrameKind::Operator) : std::nullopt;
        case Role::Python: break;
        default: return std::nullopt;
        }
        static const Pattern plumbing("^<|(^|/)torch/");
        m_tree.hasStacks = true;
        std::optional<FrameKind>& kind = m_kinds[m_trace.events.name[id]];
        if (!kind)
            kind = m_trace.nameOf(id).starts_with("nn.Module: ") ? FrameKind::Module
                   : plumbing.foundIn(m_trace.nameOf(id))        ? FrameKind::Root
                                                                 : FrameKind::Python;
        return (kind == FrameKind::Module && m_options.modules) || (kind == FrameKind::Python && m_options.python)
                   ? kind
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
            std::tie(node.longestEvent, node.category) = std::pair(gpu.event, gpu.category);
        node.add(durationNs);
        if (isBackward) node.backwardNs += durationNs;
    }

    const Trace& m_trace;
    TreeOptions m_options;
    OperatorTree m_tree;
    std::unordered_map<EventId, EventId> m_forwardOf;
    std::unordered_map<std::uint64_t, std::size_t> m_children;
    std::vector<std::optional<FrameKind>> m_kinds; ///< Of Python frames, by StringId; Root for PyTorch's own.
    std::vector<Frame> m_stack;
};

} // namespace

OperatorTree buildOperatorTree(const Trace& trace, const Filter& filter, const TreeOptions& options,
                               const Progress& progress) {
    TreeBuilder builder(trace, options);
    forEachGpuEvent(trace, filter, progress, [&](const GpuEvent& gpu) { builder.add(gpu); });
    return builder.finish();
}

Table operatorTable(const std::shared_ptr<const OperatorTree>& tree, double leastPercent) {
    struct Row {
        const OperatorTree::Node* node;
        std::size_t depth;
    };
    const auto percent = [tree](const Row& row) { return percentOf(row.node->timeNs, tree->nodes[0].timeNs); };
    std::vector<Row> rows, pending{{tree->nodes.data(), 0}};
    while (!pending.empty()) {
        const Row row = pending.back();
        pending.pop_back();
        if (percent(row) < leastPercent) continue;
        if (row.depth > 0) rows.push_back(row);
        for (const std::size_t child : row.node->children | std::views::reverse)
            pending.push_back({&tree->nodes[child], row.depth + 1});
    }
    const auto indented = [](const Row& row) {
        std::string name;
        for (std::size_t level = 1; level < row.depth; ++level) name += "· ";
        return name + row.node->name;
    };
    const std::vector<Column<Row>> columns = {
        {{"", "depth", Format::Count}, &Row::depth},
        {{"", "name"}, [](const Row& row) { return row.node->name; }},
        {{"Name"}, indented},
        {{"Kind", "kind"}, [](const Row& row) { return nameOf(row.node->kind); }},
        {{"GPU time", "time_us", Format::Time}, [](const Row& row) { return row.node->timeNs; }},
        {{"% time", "percent", Format::Percent}, percent},
        {{"Backward", "backward_us", Format::Time}, [](const Row& row) { return row.node->backwardNs; }},
        {{"Launches", "count", Format::Count}, [](const Row& row) { return row.node->count; }}};
    return {std::move(rows), columns};
}

const char* nameOf(FrameKind kind) {
    constexpr const char* kNames[] = {"", "annotation", "module", "python", "operator", "backward", "kernel"};
    return kNames[static_cast<std::size_t>(kind)];
}

} // namespace ks
