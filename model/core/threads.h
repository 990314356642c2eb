#pragma once

#include "model/core/scope_exit.h"

#include <pthread.h>
#include <sched.h>

#include <csignal>
#include <thread>

namespace ks {

/// The threads that `start` makes inherit a full mask, which leaves signals to the threads that expect them.
template <class Start>
auto withSignalsBlocked(Start start) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    const ScopeExit restore([&] { pthread_sigmask(SIG_SETMASK, &previous, nullptr); });
    return start();
}

template <class Work>
std::thread threadWithoutSignals(Work work) {
    return withSignalsBlocked([&] { return std::thread(std::move(work)); });
}

/// The calling thread then gets a core only when nothing else wants it. Without privileges there is no way back.
inline void runOnlyWhenIdle() {
    const sched_param none = {};
    sched_setscheduler(0, SCHED_IDLE, &none);
}

} // namespace ks
