#pragma once

#include "model/core/system/files.h"
#include "profiler/stacks/own_memory.h"
#include "profiler/stacks/thread_id.h"

#include <ctime>

namespace ks {

/// Says what one thread of this process has been doing since it was last asked.
class ThreadWatch {
public:
    /// Make it on that thread.
    ThreadWatch();

    struct Look {
        const char* state = nullptr; ///< One of those in stack_samples.h.
        bool hasRun = false;         ///< If not, its stack is as it was.
        Address awaited = 0;         ///< The word on which it sleeps, if it waits for the GIL.
    };
    /// Nothing once the thread has ended.
    std::optional<Look> look(std::int64_t sinceLastNs);
    /// Whether its last tick of CPU time was the kernel's.
    bool runsInKernel();
    bool hasEnded() const;
    pid_t id() const { return m_id; }

private:
    /// Null if it is ready to run.
    const char* whatItAwaits();

    pid_t m_id = ownThreadId();
    clockid_t m_clock = 0;
    std::int64_t m_usedNs = 0, m_tickedNs = 0, m_tickedAsUserNs = 0;
    bool m_runsInKernel = false;
    const char* m_state = nullptr;
    Address m_awaited = 0;
    std::optional<Descriptor> m_call; ///< The file that shows its system call.
};

} // namespace ks
