#pragma once

#include "profiler/engine/device/backend.h"

#include <memory>

namespace ks {

/// Device memory, released with this object.
class DeviceAllocation {
public:
    DeviceAllocation(Backend& backend, std::size_t bytes)
        : m_backend(backend), m_region{backend.allocate(bytes), bytes} {}
    DeviceAllocation(const DeviceAllocation&) = delete;
    DeviceAllocation& operator=(const DeviceAllocation&) = delete;
    ~DeviceAllocation() { m_backend.release(m_region); }

    const Region& region() const { return m_region; }

private:
    Backend& m_backend;
    Region m_region;
};

/// A workload's buffer at one shape, between two guard zones, with a copy of its first contents.
class Buffer {
public:
    /// Throws Error.
    Buffer(Backend& backend, const Workload& workload, const BufferSpec& spec, const Variables& variables);

    const BufferSpec& spec() const { return m_spec; }
    const std::vector<std::int64_t>& shape() const { return m_shape; }
    std::size_t elements() const { return m_bytes / sizeOf(m_spec.type); }
    Region region() const;

    void restore();

    /// Every float becomes NaN, so that an element which a kernel skips cannot pass by chance.
    void poison();

    void download(std::string& bytes) const;

    /// Says where a guard zone was written, and mends it. Empty if both are whole.
    std::string checkGuards();

private:
    Backend& m_backend;
    const BufferSpec& m_spec;
    std::vector<std::int64_t> m_shape;
    std::size_t m_bytes;
    DeviceAllocation m_live;
    DeviceAllocation m_pristine;
    std::string m_guard;
};

/// By index into Workload::buffers; null for those not in use.
using BufferSet = std::vector<std::unique_ptr<Buffer>>;

BufferSet allocateBuffers(Backend& backend, const Workload& workload, const std::vector<std::size_t>& kernels,
                          const Variables& variables);

} // namespace ks
