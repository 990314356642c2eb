#pragma once

#include <cuda.h>

#include <map>
#include <memory>
#include <string>

namespace ks {

/// Where samples found a warp, and why it waited.
struct SampledPlace {
    std::uint64_t binary = 0; ///< As PcSampler::identityOf() gives it.
    std::string symbol;
    std::uint64_t offset = 0;
    std::string reason; ///< A metric's name.
    auto operator<=>(const SampledPlace&) const = default;
};
using PcSamples = std::map<SampledPlace, std::uint64_t>;

/// CUPTI's sampling of the instructions of one context's kernels. Make it as the context is made: later, CUPTI takes
/// no kernel for the user's. No other thread may launch during any of its calls. All of them throw DeviceError.
class PcSampler {
public:
    /// Each multiprocessor is sampled once in 2^`period` cycles. It begins stopped.
    PcSampler(CUcontext context, unsigned period);
    PcSampler(const PcSampler&) = delete;
    PcSampler& operator=(const PcSampler&) = delete;
    /// Gives the hardware up, which sampled counters need too.
    ~PcSampler();

    void start();
    /// Adds those since start().
    void stop(PcSamples& samples);

    /// 0 where CUPTI cannot say.
    static std::uint64_t identityOf(std::string_view cubin);

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace ks
