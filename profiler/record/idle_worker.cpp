#include "profiler/record/idle_worker.h"

#include "model/core/progress.h"
#include "model/core/threads.h"

namespace ks {
namespace {

/// A starved thread can be slow to finish its piece, so it stands aside for this long once it has fallen behind.
constexpr std::int64_t kTakeOverNs = 5'000'000'000;
/// The owner spreads what is not overdue over several turns.
constexpr double kTurnSeconds = 0.002;

double secondsOn(clockid_t clock) {
    timespec used = {};
    clock_gettime(clock, &used);
    return static_cast<double>(used.tv_sec) + 1e-9 * static_cast<double>(used.tv_nsec);
}

} // namespace

bool wantsEveryCore(double seconds) {
    // A slice spans several of the kernel's ticks, and a burst seldom fills one.
    constexpr std::chrono::milliseconds kSlice(20);
    constexpr double kMostShare = 0.65;
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0) return false;
    for (const Stopwatch watching; watching.seconds() < seconds;) {
        const Stopwatch slice;
        const double before = secondsOn(CLOCK_PROCESS_CPUTIME_ID);
        std::this_thread::sleep_for(kSlice);
        const double used = secondsOn(CLOCK_PROCESS_CPUTIME_ID) - before;
        if (used > kMostShare * CPU_COUNT(&cores) * slice.seconds()) return true;
    }
    return false;
}

bool hasCoreToSpare(double seconds) {
    constexpr double kLeastShare = 0.8;
    const Stopwatch watch;
    double used = 0;
    threadWithoutSignals([&] {
        runOnlyWhenIdle();
        while (watch.seconds() < seconds) used = secondsOn(CLOCK_THREAD_CPUTIME_ID);
    }).join();
    return used >= kLeastShare * seconds;
}

IdleWorker::IdleWorker(std::function<bool()> doPiece)
    : m_doPiece(std::move(doPiece)), m_thread(threadWithoutSignals([this] { run(); })) {}

IdleWorker::~IdleWorker() {
    m_isTakenOver = true;
    {
        const std::lock_guard lock(m_mutex);
        m_isEnding = true;
    }
    m_woken.notify_all();
    m_thread.join();
}

void IdleWorker::wake(const std::function<bool()>& isOverdue) {
    if (isOverdue()) m_takenOverUntilNs = steadyNowNs() + kTakeOverNs;
    m_isTakenOver = steadyNowNs() < m_takenOverUntilNs;
    if (m_isTakenOver) {
        const std::lock_guard working(m_working);
        for (const Stopwatch turn; turn.seconds() < kTurnSeconds || isOverdue();) {
            if (!m_doPiece()) break;
        }
        return;
    }
    // A worker that holds the lock is about to look, or will be told at the next turn.
    if (const std::unique_lock lock(m_mutex, std::try_to_lock); lock) m_hasNews = true;
    m_woken.notify_all();
}

void IdleWorker::run() {
    runOnlyWhenIdle();
    for (;;) {
        {
            std::unique_lock lock(m_mutex);
            m_woken.wait(lock, [this] { return m_hasNews || m_isEnding; });
            if (m_isEnding) return;
            m_hasNews = false;
        }
        while (!m_isTakenOver) {
            const std::lock_guard working(m_working);
            if (!m_doPiece()) break;
        }
    }
}

} // namespace ks
