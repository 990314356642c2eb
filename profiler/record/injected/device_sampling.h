#pragma once

#include "profiler/cuda/pm_sampler.h"
#include "profiler/record/window_schedule.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace ks {

class PartWriter;

/// Samples one device in windows, on a thread of its own, so that nothing else waits for the decoder. Its functions are
/// for the recorder's thread.
class DeviceSampling {
public:
    /// With an interval of 0, it chooses one. `atExit` must call finish().
    DeviceSampling(int device, std::vector<std::string> metrics, std::int64_t intervalNs, void (*atExit)());
    DeviceSampling(const DeviceSampling&) = delete;
    DeviceSampling& operator=(const DeviceSampling&) = delete;
    ~DeviceSampling() { finish(); }

    void addKernel(std::uint64_t name, std::uint64_t variant, std::int64_t startNs);
    /// Opens a window, if one is due and kernels have come since the last call.
    void consider(std::int64_t nowNs);
    /// Hands over what has been decoded, and what went wrong.
    void drainInto(PartWriter& writer);
    /// Ends and decodes a window that is open.
    void finish();

private:
    void run(const std::vector<std::string>& metrics, void (*atExit)());

    const int m_device;
    const std::int64_t m_intervalNs;
    WindowSchedule m_schedule;
    bool m_hasNews = false;

    std::mutex m_mutex; // For what follows.
    std::condition_variable m_wake;
    bool m_isReady = false, m_isFinishing = false;
    std::optional<std::int64_t> m_askedLoopNs;
    std::vector<std::string> m_metrics, m_problems;
    std::vector<SampleWindow> m_windows;
    std::thread m_thread;
};

} // namespace ks
