#include "profiler/cuda/backend_stalls.h"

#include "model/core/text/text.h"
#include "model/io/cubin/cubin.h"

#include <set>

namespace ks {

BackendStalls::BackendStalls(CUcontext context) {
    constexpr unsigned kPeriod = 12; // A millisecond of a kernel gets some 60,000 samples.
    try {
        m_sampler.emplace(context, kPeriod);
    } catch (const DeviceError& error) {
        m_problem = error.what();
    }
}

void BackendStalls::noteFunction(void* handle, const std::string& binary, const std::string& symbol) {
    Loaded& loaded = m_functions[handle] = {symbol, {.name = demangled(symbol)}};
    Cubin(binary).describe(symbol, loaded.profile);
}

std::vector<KernelProfile> BackendStalls::sample(const std::vector<Launch>& launches, const DeviceInfo& device,
                                                 const std::function<void()>& work, std::string& problem) {
    PcSamples samples;
    problem = m_problem;
    if (m_sampler) {
        m_sampler->start();
        work();
        m_sampler->stop(samples);
    }
    std::vector<KernelProfile> profiles;
    std::set<void*> described;
    for (const Launch& launch : launches) {
        if (!described.insert(launch.function->handle).second) continue;
        const Loaded& loaded = m_functions.at(launch.function->handle);
        KernelProfile& profile = profiles.emplace_back(loaded.profile);
        for (const auto& [place, count] : samples) {
            if (place.symbol == loaded.symbol)
                profile.addSamples(profile.offsetFor(place.offset), place.reason, static_cast<double>(count));
        }
        profile.source = profile.stalls.empty() ? "its binary" : "samples of the kernel alone";
        profile.launch = {.blocks = launch.grid[0] * launch.grid[1] * launch.grid[2],
                          .threads = static_cast<int>(launch.block[0] * launch.block[1] * launch.block[2]),
                          .registers = launch.function->registers.value_or(0),
                          .sharedBytes =
                              static_cast<int>(launch.sharedBytes) + launch.function->staticSharedBytes.value_or(0),
                          .capability = device.capability().value_or(0),
                          .multiprocessors = device.limits.multiprocessors};
    }
    return profiles;
}

} // namespace ks
