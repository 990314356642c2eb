#include "model/core/parallel.h"

#include "model/core/threads.h"

// Boost 1.74 uses std::exchange without its header.
#include <utility>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <sched.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace ks {
namespace {

/// Every caller works too, but one that has finished its part leaves its core to the loops nested in the other parts.
/// It is never destroyed: a job may still be using it when the program exits.
boost::asio::thread_pool& sharedPool() {
    static auto* const pool = withSignalsBlocked([] { return new boost::asio::thread_pool(coreCount()); });
    return *pool;
}

/// One call of parallelFor(). The caller waits only for helpers that have begun, so loops may nest in a busy pool.
class Loop {
public:
    Loop(std::size_t count, const std::function<void(std::size_t)>& work) : m_count(count), m_work(work) {}

    void help() {
        std::unique_lock lock(m_mutex);
        if (m_next >= m_count) return; // The caller, and its work, may be gone.
        ++m_working;
        lock.unlock();
        std::exception_ptr failure;
        try {
            for (std::size_t index = m_next++; index < m_count; index = m_next++) m_work(index);
        } catch (...) {
            m_next = m_count;
            failure = std::current_exception();
        }
        lock.lock();
        if (!m_failure) m_failure = failure;
        failure = nullptr;
        if (--m_working == 0) m_idle.notify_all();
    }

    void finish() {
        std::unique_lock lock(m_mutex);
        m_idle.wait(lock, [this] { return m_working == 0; });
        if (m_failure) std::rethrow_exception(std::exchange(m_failure, nullptr));
    }

private:
    const std::size_t m_count;
    const std::function<void(std::size_t)>& m_work;
    std::atomic<std::size_t> m_next = 0;
    std::mutex m_mutex;
    std::condition_variable m_idle;
    std::size_t m_working = 0;
    std::exception_ptr m_failure;
};

} // namespace

unsigned coreCount() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return std::max(1, CPU_COUNT(&allowed));
    return std::max(1U, std::thread::hardware_concurrency());
}

void parallelFor(std::size_t count, const std::function<void(std::size_t)>& work) {
    const auto loop = std::make_shared<Loop>(count, work);
    for (std::size_t helper = 1; helper < std::min<std::size_t>(coreCount(), count); ++helper)
        boost::asio::post(sharedPool(), [loop] { loop->help(); });
    loop->help();
    loop->finish();
}

} // namespace ks
