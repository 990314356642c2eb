#pragma once

#include "profiler/cuda/library.h"
#include "profiler/engine/device/backend.h"

namespace ks {

/// Reads a GPU's state from NVML. Without NVML it knows nothing, and says so by empty answers.
class NvmlMonitor {
public:
    /// By UUID, since NVML orders devices differently from CUDA.
    explicit NvmlMonitor(const std::string& uuid);

    std::string driverVersion() const;
    Health health() const;

private:
    /// False if the function is missing or fails. nvml.h is often absent, so each call states its own prototype.
    template <class... Arguments>
    bool call(const char* name, Arguments... arguments) const;

    std::optional<Library> m_library;
    void* m_device = nullptr;
};

} // namespace ks
