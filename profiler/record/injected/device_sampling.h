#pragma once

#include "profiler/cuda/pm_sampler.h"
#include "profiler/record/launch_trigger.h"
#include "profiler/record/window_schedule.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace ks {

class PartWriter;

/// Samples one device in windows. A thread of its own opens and closes them, and they are decoded in idle time.
class DeviceSampling {
public:
    /// With an interval of 0, it chooses one. `atExit` must call finish(). `fromFirstLaunch` is for a program that may
    /// end before its kernels repeat.
    DeviceSampling(int device, std::vector<std::string> metrics, std::int64_t intervalNs, void (*atExit)(),
                   bool fromFirstLaunch);
    DeviceSampling(const DeviceSampling&) = delete;
    DeviceSampling& operator=(const DeviceSampling&) = delete;
    ~DeviceSampling() { finish(); }

    /// For the program's threads, at each launch on any device.
    static void noteLaunch() { launches.fetch_add(1, std::memory_order_relaxed); }
    /// For the program's threads, with `fromFirstLaunch`. The first waits, once, until the counters are set up.
    void awaitSetUp();
    bool mayHoldLaunch() const { return !m_isSetUp || m_trigger.isArmed(); }
    void beforeLaunch() { m_trigger.pass(); }

    void addKernel(std::uint64_t name, std::uint64_t variant, std::int64_t startNs);
    /// Opens a window, if one is due and kernels have come since the last call.
    void consider(std::int64_t nowNs);
    /// Writes a little of what has been decoded, or what went wrong. False if there was nothing.
    bool writeSome(PartWriter& writer);
    /// Ends and decodes a window that is open.
    void finish();

private:
    void run(const std::vector<std::string>& metrics, void (*atExit)(), bool fromFirstLaunch);
    void noteSetUp();
    void sampleFirstLaunches(PmSampler& sampler, std::int64_t intervalNs);
    void awaitQuiet(double quietSeconds, double mostSeconds) const;
    void awaitLaunch(std::int64_t loopNs) const;
    void awaitSpareCores(std::int64_t loopNs);
    SampleWindow decode(PmSampler& sampler);

    static inline std::atomic<std::uint64_t> launches = 0;
    const int m_device;
    const std::int64_t m_intervalNs;
    WindowSchedule m_schedule;
    LaunchTrigger m_trigger;
    bool m_hasNews = false;
    std::optional<SampleWindow> m_beingWritten;
    std::size_t m_writtenSamples = 0;

    std::mutex m_mutex; // For what follows.
    std::condition_variable m_wake;
    bool m_isReady = false;
    std::atomic<bool> m_isSetUp = false, m_isFinishing = false;
    std::optional<std::int64_t> m_askedLoopNs;
    std::vector<std::string> m_metrics, m_problems;
    std::deque<SampleWindow> m_windows;
    std::thread m_thread;
};

} // namespace ks
