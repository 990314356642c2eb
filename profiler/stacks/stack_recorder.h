#pragma once

#include "profiler/stacks/native_walker.h"
#include "profiler/stacks/python_callbacks.h"
#include "profiler/stacks/python_walker.h"
#include "profiler/stacks/thread_states.h"

#include <thread>

namespace ks {

/// The stacks of a process: at its calls, and as a thread of its own samples those that make calls. It is never
/// destroyed, since a call may come at any moment of the exit. A forked child must not use its parent's.
class StackRecorder {
public:
    struct Sample {
        std::int64_t beginNs = 0, endNs = 0; ///< From the look before the first, to the last that found the same.
        pid_t thread = 0;
        FrameNumber stack = 0;
        const char* state = nullptr;
    };

    /// `compiledLines` is the source of compiled_lines.py.
    StackRecorder(std::function<std::int64_t()> clock, std::string compiledLines);
    StackRecorder(const StackRecorder&) = delete;
    StackRecorder& operator=(const StackRecorder&) = delete;
    ~StackRecorder() = delete;

    /// The calling thread's, which is sampled from then on. 0 if it has none.
    FrameNumber stackHere() noexcept;

    void setSampling(bool samples) { m_isSampling = samples; }
    /// Ends the samples for good.
    void stop();

    /// Take the samples first, and every frame that they name is then among these or earlier ones.
    std::vector<Sample> takeSamples();
    std::vector<FrameTable::Frame> takeFrames() { return m_table.takeNew(); }

    /// Why there are no stacks or no samples; empty if there are.
    const std::string& obstacle() const { return m_obstacle; }

private:
    struct Thread;
    Thread& ownThread();
    FrameNumber pythonStackOf(Thread& thread);
    void sampleUntilStopped();
    /// False once it has ended.
    bool sample(Thread& thread, std::int64_t lastNs, std::int64_t nowNs);
    FrameNumber withHolderOfGil(FrameNumber stack, Address waiter, Address awaited);
    void closeSample(Thread& thread);

    const std::function<std::int64_t()> m_clock;
    const HostPython m_python;
    const bool m_isNative = !m_python.isRunning();
    std::string m_obstacle;
    FrameTable m_table;
    std::optional<PythonCallbacks> m_callbacks;
    std::atomic<FrameNumber> m_lastBackward = 0; ///< The latest stack that was in backward().

    // The sampler's own.
    std::optional<PythonWalker> m_walker;
    GuardedMemory m_memory;
    std::vector<std::unique_ptr<Thread>> m_watched;

    std::mutex m_mutex; // For the next two.
    std::vector<std::unique_ptr<Thread>> m_newThreads;
    std::vector<Sample> m_samples;

    std::atomic<bool> m_isSampling = true, m_isStopping = false;
    std::thread m_sampler;
};

} // namespace ks
