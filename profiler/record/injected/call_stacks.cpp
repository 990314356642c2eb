#include "profiler/record/injected/call_stacks.h"

#include "model/core/system/locations.h"
#include "model/core/text/text.h"
#include "profiler/record/part_format.h"

#include <algorithm>

namespace ks {
namespace {

bool needsStack(std::string_view callName) {
    constexpr const char* kParts[] = {"Launch",       "Memcpy",  "Memset",    "Synchronize", "MemAlloc",
                                      "MemHostAlloc", "MemFree", "MemCreate", "MemMap"};
    return !callName.starts_with("cuGraph")
               ? std::ranges::any_of(kParts, [&](auto part) { return contains(callName, part); })
               : callName.starts_with("cuGraphLaunch");
}

StackRecorder* newStackRecorder(const Cupti& cupti) {
    const auto clock = [&cupti] {
        std::uint64_t timeNs = 0;
        cupti.timestamp(&timeNs);
        return static_cast<std::int64_t>(timeNs);
    };
    return new StackRecorder(clock, readFile(environment(part::kStacksVariable)));
}

} // namespace

CallStacks::CallStacks(const Cupti& cupti, CUpti_SubscriberHandle subscriber)
    : m_cupti(cupti), m_recorder(newStackRecorder(cupti)),
      m_calls(static_cast<std::uint64_t*>(std::calloc(kRecentCalls, sizeof *m_calls))) {
    if (m_calls == nullptr) throw std::bad_alloc();
    const char* name = nullptr;
    for (CUpti_CallbackId id = 1; id < kMostCallIds; ++id) {
        m_isFollowed[id] = cupti.callName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) == CUPTI_SUCCESS && name != nullptr &&
                           needsStack(name);
        if (m_isFollowed[id]) cupti.enableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    for (const CUpti_CallbackId id : {CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED})
        cupti.enableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
}

void CallStacks::noteCall(CUpti_CallbackId id, const CUpti_CallbackData& call) noexcept {
    if (call.callbackSite != CUPTI_API_ENTER || id >= kMostCallIds || !m_isFollowed[id]) return;
    const std::uint64_t entry = std::uint64_t{call.correlationId} << 32 | m_recorder->stackHere();
    std::atomic_ref(m_calls[call.correlationId % kRecentCalls]).store(entry, std::memory_order_release);
}

void CallStacks::noteNode(CUpti_CallbackId id, const CUpti_ResourceData& resource) noexcept try {
    constexpr std::size_t kMostNodes = 4'000'000;
    if (id != CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED && id != CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) return;
    const auto& graph = *static_cast<const CUpti_GraphData*>(resource.resourceDescriptor);
    std::uint64_t node = 0, original = 0;
    if (m_cupti.nodeId(graph.node, &node) != CUPTI_SUCCESS) return;
    // What is launched is a copy of the graph that was captured.
    const bool isCopy = id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED;
    if (isCopy) m_cupti.nodeId(graph.originalNode, &original);
    const FrameNumber stack = isCopy ? ofNode(original) : m_recorder->stackHere();
    const std::scoped_lock lock(m_mutex);
    if (m_nodes.size() >= kMostNodes) m_nodes.clear();
    m_nodes[node] = stack;
} catch (const std::exception&) { // NOLINT(bugprone-empty-catch): its work then stands on the graph's launch.
}

FrameNumber CallStacks::ofCall(std::uint32_t correlation) const {
    const std::uint64_t entry = std::atomic_ref(m_calls[correlation % kRecentCalls]).load(std::memory_order_acquire);
    return entry >> 32 == correlation ? static_cast<FrameNumber>(entry) : 0;
}

FrameNumber CallStacks::ofNode(std::uint64_t node) {
    const std::scoped_lock lock(m_mutex);
    const auto found = m_nodes.find(node);
    return found != m_nodes.end() ? found->second : 0;
}

} // namespace ks
