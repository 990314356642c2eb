#include "app/cli/support/foreground.h"

#include <sys/resource.h>
#include <sys/wait.h>

namespace ks::cli {

SignalRelay::SignalRelay() {
    sigemptyset(&m_held);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) sigaddset(&m_held, number);
    pthread_sigmask(SIG_BLOCK, &m_held, &m_previous);
}

SignalRelay::~SignalRelay() {
    while (take()) {
    }
    pthread_sigmask(SIG_SETMASK, &m_previous, nullptr);
}

std::optional<SignalRelay::Signal> SignalRelay::take(int waitMilliseconds) const {
    siginfo_t info = {};
    const timespec wait{0, waitMilliseconds * 1'000'000L};
    if (sigtimedwait(&m_held, &info, &wait) < 0) return std::nullopt;
    return Signal{info.si_signo, info.si_code == SI_KERNEL};
}

int runInForeground(const std::vector<std::string>& command, const std::vector<std::string>& environment,
                    const std::string& directory, const std::function<void(Subprocess&)>& supervise) {
    requireProgram(command.front(), directory);
    const SignalRelay relay;
    Subprocess program(command, {.sharesStreams = true, .environment = environment, .directory = directory});
    for (;;) {
        if (const auto status = program.wait(0)) return *status;
        if (supervise) supervise(program);
        if (const auto signal = relay.take(5); signal && !signal->fromTerminal) program.signal(signal->number);
    }
}

ExitCode endAs(int waitStatus) {
    if (!WIFSIGNALED(waitStatus)) return static_cast<ExitCode>(WEXITSTATUS(waitStatus));
    const rlimit noCoreFile{0, 0}; // The program's is the one that matters.
    setrlimit(RLIMIT_CORE, &noCoreFile);
    std::signal(WTERMSIG(waitStatus), SIG_DFL);
    raise(WTERMSIG(waitStatus));
    return static_cast<ExitCode>(128 + WTERMSIG(waitStatus));
}

} // namespace ks::cli
