#pragma once

#include "profiler/cuda/cupti_api.h"
#include "profiler/stacks/stack_recorder.h"

#include <bitset>

namespace ks {

/// Keeps the stack of each of the program's calls, and of each node of its graphs, until their records are written.
class CallStacks {
public:
    CallStacks(const Cupti& cupti, CUpti_SubscriberHandle subscriber);

    /// For the program's threads, inside a call of the driver's.
    void noteCall(CUpti_CallbackId id, const CUpti_CallbackData& call) noexcept;
    void noteNode(CUpti_CallbackId id, const CUpti_ResourceData& resource) noexcept;

    // For the writer. Each gives 0 for what it does not know.
    FrameNumber ofCall(std::uint32_t correlation) const;
    FrameNumber ofNode(std::uint64_t node);

    StackRecorder& recorder() const { return *m_recorder; }

private:
    /// The writer is never more than a second behind.
    static constexpr std::size_t kRecentCalls = 1 << 21;

    const Cupti& m_cupti;
    StackRecorder* m_recorder;
    std::bitset<kMostCallIds> m_isFollowed;
    /// A call's correlation id and its stack, in a place that follows from that id. Untouched pages take no memory.
    std::uint64_t* m_calls;

    std::mutex m_mutex;
    std::unordered_map<std::uint64_t, FrameNumber> m_nodes;
};

} // namespace ks
