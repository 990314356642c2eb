#pragma once

#include "profiler/engine/device/buffers.h"

namespace ks {

/// Repeats the reads and writes that came before a kernel in its program. The kernel then finds the cache as it did
/// there: with the inputs that were just made, and with others' writes that it must wait for to go out to memory.
class CacheReplay {
public:
    /// Throws Error.
    CacheReplay(Backend& backend, const KernelSpec& kernel, const BufferSet& buffers);

    /// Changes no buffer's contents.
    void run() const;

private:
    Backend& m_backend;
    std::optional<DeviceAllocation> m_otherMemory;
    std::vector<std::vector<Touch>> m_launches;
};

/// Whether the kernel is timed after a replay, unless a warm cache is asked for.
bool replaysCache(const KernelSpec& kernel, const DeviceInfo& device);

} // namespace ks
