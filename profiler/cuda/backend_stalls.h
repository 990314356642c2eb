#pragma once

#include "profiler/cuda/pc_sampler.h"
#include "profiler/engine/device/backend.h"

namespace ks {

/// Samples the stalls of the kernels that the engine has loaded.
class BackendStalls {
public:
    /// Before any of the workload's modules is loaded.
    explicit BackendStalls(CUcontext context);

    void noteFunction(void* handle, const std::string& binary, const std::string& symbol);
    /// As Backend::sampleStalls().
    std::vector<KernelProfile> sample(const std::vector<Launch>& launches, const DeviceInfo& device,
                                      const std::function<void()>& work, std::string& problem);

private:
    struct Loaded {
        std::string symbol;
        KernelProfile profile; ///< What its binary tells.
    };

    std::optional<PcSampler> m_sampler;
    std::string m_problem;
    std::map<void*, Loaded> m_functions;
};

} // namespace ks
