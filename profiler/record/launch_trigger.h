#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

namespace ks {

/// Lets one thread act just before another's next launch. That launch is held meanwhile, but never for long.
class LaunchTrigger {
public:
    explicit LaunchTrigger(std::chrono::milliseconds longestHold = std::chrono::milliseconds(50))
        : m_longestHold(longestHold) {}

    /// Waits for a launch, and calls `act` before that goes on. False, with nothing done, once it is closed.
    bool beforeNextLaunch(const std::function<void()>& act);
    void close();

    /// For the program's threads, before each launch.
    void pass() {
        if (isArmed()) hold();
    }
    bool isArmed() const { return m_state.load(std::memory_order_relaxed) != State::Idle; }
    /// Launches are held from now on, though nothing waits for one yet.
    void arm();

private:
    enum class State : std::uint8_t { Idle, Armed, Holding };
    void hold();

    const std::chrono::milliseconds m_longestHold;
    std::mutex m_mutex;
    std::condition_variable m_changed;
    std::atomic<State> m_state = State::Idle;
    bool m_isClosed = false;
};

} // namespace ks
