#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace ks {

/// Watches this process for `seconds`, at next to no cost, and says whether at times it ran on nearly all its cores.
bool wantsEveryCore(double seconds);

/// Whether a thread that yields to all others could run for most of the next `seconds`.
bool hasCoreToSpare(double seconds);

/// Does work on a core that nothing else wants. Where there is none for long, the thread that owns this does it.
class IdleWorker {
public:
    /// `doPiece` does under a millisecond of work, and returns false if there was none. It is never called twice at
    /// once, and must not throw.
    explicit IdleWorker(std::function<bool()> doPiece);
    IdleWorker(const IdleWorker&) = delete;
    IdleWorker& operator=(const IdleWorker&) = delete;
    ~IdleWorker();

    /// Says that there may be work. While `isOverdue` holds, it is done here and now.
    void wake(const std::function<bool()>& isOverdue);

private:
    void run();

    std::function<bool()> m_doPiece;
    std::mutex m_working;
    std::int64_t m_takenOverUntilNs = 0;
    std::atomic<bool> m_isTakenOver = false;

    std::mutex m_mutex; // For the next three.
    std::condition_variable m_woken;
    bool m_hasNews = false, m_isEnding = false;
    std::thread m_thread;
};

} // namespace ks
