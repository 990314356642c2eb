#include "profiler/stacks/thread_states.h"

#include "model/trace/tables/stack_samples.h"

#include <fmt/format.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <algorithm>

namespace ks {
namespace {

/// The main interpreter's lock lies in this variable, and nothing else there is awaited for long.
bool isTheGil(Address awaited) {
    static const std::pair<Address, Address> runtime = [] {
        void* start = dlsym(RTLD_DEFAULT, "_PyRuntime");
        Dl_info found;
        ElfW(Sym)* symbol = nullptr;
        const bool isKnown =
            start != nullptr && dladdr1(start, &found, reinterpret_cast<void**>(&symbol), RTLD_DL_SYMENT) != 0;
        return std::pair(reinterpret_cast<Address>(start), isKnown && symbol != nullptr ? symbol->st_size : 0);
    }();
    return awaited - runtime.first < runtime.second;
}

bool movesData(long call) {
    constexpr long kCalls[] = {SYS_read,    SYS_write,   SYS_pread64, SYS_pwrite64,   SYS_readv,      SYS_writev,
                               SYS_openat,  SYS_close,   SYS_fsync,   SYS_fdatasync,  SYS_sendto,     SYS_recvfrom,
                               SYS_sendmsg, SYS_recvmsg, SYS_connect, SYS_newfstatat, SYS_getdents64, SYS_msync};
    return std::ranges::count(kCalls, call) > 0;
}

/// Nothing once its thread has ended.
std::optional<std::int64_t> readClock(clockid_t clock) {
    timespec used = {};
    if (clock_gettime(clock, &used) != 0) return std::nullopt;
    return used.tv_sec * 1'000'000'000 + used.tv_nsec;
}

} // namespace

ThreadWatch::ThreadWatch() { pthread_getcpuclockid(pthread_self(), &m_clock); }

bool ThreadWatch::hasEnded() const { return !readClock(m_clock); }

bool ThreadWatch::runsInKernel() {
    // Linux keeps a CPU clock's kind in its two lowest bits.
    constexpr clockid_t kKindBits = 3, kAllTicks = 0, kUsersTicks = 1;
    const std::int64_t allNs = readClock((m_clock & ~kKindBits) | kAllTicks).value_or(0);
    const std::int64_t usersNs = readClock((m_clock & ~kKindBits) | kUsersTicks).value_or(0);
    if (std::exchange(m_tickedNs, allNs) != allNs) m_runsInKernel = usersNs == m_tickedAsUserNs;
    m_tickedAsUserNs = usersNs;
    return m_runsInKernel;
}

const char* ThreadWatch::whatItAwaits() {
    if (!m_call) m_call.emplace(open(fmt::format("/proc/self/task/{}/syscall", m_id).c_str(), O_RDONLY | O_CLOEXEC));
    char text[64] = {};
    if (pread(m_call->get(), text, sizeof text - 1, 0) <= 0) return kAsleep;
    if (text[0] == 'r') return nullptr;
    char* rest = nullptr;
    const long call = std::strtol(text, &rest, 10);
    m_awaited = std::strtoull(rest, nullptr, 16);
    if (call == SYS_futex && isTheGil(m_awaited)) return kWaitingForGil;
    return call < 0 || movesData(call) ? kInIo : kAsleep; // In no call, it waits for a page.
}

std::optional<ThreadWatch::Look> ThreadWatch::look(std::int64_t sinceLastNs) {
    const std::optional<std::int64_t> usedNs = readClock(m_clock);
    if (!usedNs) return std::nullopt;
    const std::int64_t ranNs = *usedNs - std::exchange(m_usedNs, *usedNs);
    const bool wasReady = m_state == kRunning || m_state == kWaitingForCore;
    if (2 * ranNs > sinceLastNs)
        m_state = kRunning;
    else if (const char* awaited = whatItAwaits())
        m_state = awaited;
    else
        m_state = wasReady || ranNs == 0 ? kWaitingForCore : kRunning; // It may only just have woken.
    return Look{m_state, ranNs > 0, m_awaited};
}

} // namespace ks
