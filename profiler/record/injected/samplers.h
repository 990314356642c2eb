#pragma once

#include "profiler/record/injected/device_sampling.h"

#include <array>

namespace ks {

/// Samples each device that the program uses.
class Samplers {
public:
    /// With no metrics it does nothing. `atExit` must call finish().
    Samplers(std::vector<std::string> metrics, std::int64_t intervalNs, void (*atExit)())
        : m_metrics(std::move(metrics)), m_intervalNs(intervalNs), m_atExit(atExit) {}

    /// For the recorder's own thread. Getting the counters ready takes most of a second, so it begins as soon as a
    /// device has a context.
    void prepare();

    // For the program's threads, where it may end before its kernels repeat.
    void sampleFromFirstLaunch(int device);
    /// Holds the caller until those counters are set up. Call it where the program is unlikely to be timing itself.
    void awaitSetUp() noexcept;
    bool mayHoldLaunch() const noexcept;
    void beforeLaunch() noexcept;

    // For the writer.
    void addKernel(int device, std::uint64_t name, std::uint64_t variant, std::int64_t startNs);
    void consider(std::int64_t nowNs);
    /// False if there was nothing to write.
    bool writeSome(PartWriter& writer);

    /// For any thread, before anything of CUDA's or CUPTI's is destroyed.
    void finish();

private:
    struct Slot {
        std::atomic<bool> hasKernels = false, isEarly = false;
        std::atomic<DeviceSampling*> sampling = nullptr; ///< Never destroyed, like the recorder.
    };
    static constexpr int kMostDevices = 128;

    const std::vector<std::string> m_metrics;
    const std::int64_t m_intervalNs;
    void (*const m_atExit)();
    std::array<Slot, kMostDevices> m_slots;
    std::atomic<int> m_earlyDevicesEnd = 0; ///< No device from this on is sampled from its first launch.
    std::mutex m_mutex;                     // For making and finishing them.
    bool m_hasFinished = false;
};

} // namespace ks
