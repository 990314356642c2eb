#include "profiler/engine/device/cache_replay.h"

#include <algorithm>

namespace ks {

CacheReplay::CacheReplay(Backend& backend, const KernelSpec& kernel, const BufferSet& buffers) : m_backend(backend) {
    std::size_t otherBytes = 0;
    for (const auto& launch : kernel.precededBy) {
        for (const EarlierAccess& access : launch) {
            if (!access.buffer) otherBytes = std::max(otherBytes, access.offset + access.bytes);
        }
    }
    const Region other = m_otherMemory.emplace(backend, otherBytes + Touch::kLineBytes).region();
    for (const auto& launch : kernel.precededBy) {
        std::vector<Touch>& touches = m_launches.emplace_back();
        for (const EarlierAccess& access : launch) {
            const Region whole = access.buffer ? buffers[*access.buffer]->region() : other;
            if (access.offset + access.bytes > whole.bytes) {
                throw Error(R"("preceded_by" reaches byte {} of a buffer that has {})", access.offset + access.bytes,
                            whole.bytes);
            }
            touches.push_back(
                {{whole.address + access.offset, access.bytes}, access.written, access.buffer.has_value()});
        }
    }
}

void CacheReplay::run() const {
    for (const auto& touches : m_launches) m_backend.touch(touches);
}

bool replaysCache(const KernelSpec& kernel, const DeviceInfo& device) {
    return !kernel.precededBy.empty() && device.backend == "cuda";
}

} // namespace ks
