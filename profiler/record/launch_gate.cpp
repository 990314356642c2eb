#include "profiler/record/launch_gate.h"

#include "model/core/progress.h"
#include "model/core/scope_exit.h"
#include "profiler/record/part_format.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <thread>

namespace ks {
namespace {

/// Past this, `record` must have died, and the program goes on.
constexpr double kLongestHoldSeconds = 15;
/// A process out of `record`'s reach may never launch again, since it waits for ranks that are gone.
constexpr std::int64_t kLongestLingeringNs = 30'000'000'000;

void leaveMark(const Path& mark) { Descriptor(open(mark.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)).close(); }

} // namespace

LaunchGate::LaunchGate(Path parts) : m_parts(std::move(parts)) { leaveMark(m_parts / part::gatedMark(getpid())); }

bool LaunchGate::has(const char* file) const { return access((m_parts / file).c_str(), F_OK) == 0; }

void LaunchGate::poll() {
    if (has(part::kLeaseFile)) {
        const bool isHeld = has(part::kHoldFile);
        if (!isHeld) m_hasGivenUp = false;
        m_isClosed = isHeld && !m_hasGivenUp;
        return;
    }
    m_isClosed = true;
    if (!m_dismissedNs) m_dismissedNs = steadyNowNs();
    if (steadyNowNs() - *m_dismissedNs > kLongestLingeringNs) kill(getpid(), SIGKILL);
}

void LaunchGate::wait() {
    const int programsError = errno;
    const ScopeExit restoreError([&] { errno = programsError; });
    const Path mark = m_parts / part::heldMark(getpid());
    leaveMark(mark);
    for (const Stopwatch waiting; !m_hasGivenUp; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
        if (!has(part::kLeaseFile)) kill(getpid(), SIGKILL);
        if (!has(part::kHoldFile)) break;
        if (waiting.seconds() > kLongestHoldSeconds) m_hasGivenUp = true;
    }
    m_isClosed = false;
    unlink(mark.c_str());
}

} // namespace ks
