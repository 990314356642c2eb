#include "profiler/record/launch_trigger.h"

#include "model/core/scope_exit.h"

namespace ks {

void LaunchTrigger::arm() {
    const std::lock_guard lock(m_mutex);
    if (!m_isClosed && m_state == State::Idle) m_state = State::Armed;
}

bool LaunchTrigger::beforeNextLaunch(const std::function<void()>& act) {
    arm();
    std::unique_lock lock(m_mutex);
    m_changed.wait(lock, [&] { return m_isClosed || m_state == State::Holding; });
    if (m_isClosed) return false;
    lock.unlock();
    const ScopeExit release([&] {
        lock.lock();
        m_state = State::Idle;
        m_changed.notify_all();
    });
    act();
    return true;
}

void LaunchTrigger::close() {
    const std::lock_guard lock(m_mutex);
    m_isClosed = true;
    m_state = State::Idle;
    m_changed.notify_all();
}

void LaunchTrigger::hold() {
    std::unique_lock lock(m_mutex);
    if (m_state == State::Idle) return;
    m_state = State::Holding;
    m_changed.notify_all();
    // Whoever is late has lost its chance to hold any more.
    if (!m_changed.wait_for(lock, m_longestHold, [&] { return m_state != State::Holding; })) {
        m_isClosed = true;
        m_state = State::Idle;
    }
}

} // namespace ks
