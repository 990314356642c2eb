#pragma once

#include "profiler/stacks/return_slots.h"

#include <atomic>
#include <memory>
#include <span>
#include <unordered_map>

namespace ks {

/// Reads the calling thread's native stack. It is for one thread's use, and one sampler's.
class NativeWalker {
public:
    explicit NativeWalker(FrameTable& table) : m_table(table) {}

    static bool isAvailable();
    /// Without the frames of the driver, of CUPTI and of the recorder.
    FrameNumber walk();

    /// For the sampler: the stack down to a function that was in the last walk, and the call that it is now in. 0 if
    /// that cannot be told, as while the function computes by itself.
    FrameNumber sample(GuardedMemory& memory, bool isInSystemCall);

private:
    ReturnSlots slotsOf(std::span<void* const> addresses, Address innermostSlot);

    FrameTable& m_table;
    KnownStacks m_stacks;
    std::unordered_map<FrameNumber, ReturnSlots> m_slots; ///< None is changed or removed.
    std::atomic<const ReturnSlots*> m_lastSlots = nullptr;
    std::uint64_t m_lastTrail = 0; ///< The sampler's.
};

} // namespace ks
