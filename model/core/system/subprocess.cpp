#include "model/core/system/subprocess.h"

#include "model/core/error.h"
#include "model/core/progress.h"
#include "model/core/system/locations.h"
#include "model/core/text/text.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

namespace ks {
namespace {

struct Ends {
    Descriptor reading, writing;
};

std::vector<char*> pointersTo(const std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

std::vector<std::string> withInherited(std::vector<std::string> variables) {
    const auto nameOf = [](std::string_view variable) { return variable.substr(0, variable.find('=')); };
    for (char** inherited = environ; *inherited != nullptr; ++inherited) {
        if (std::ranges::count(variables, nameOf(*inherited), nameOf) == 0) variables.emplace_back(*inherited);
    }
    return variables;
}

/// posix_spawn can change the directory only from glibc 2.29 on. Both tools become the command, in the same process.
/// nice changes nothing, but keeps env from taking a path with an equals sign for a variable.
std::vector<std::string> runningIn(const std::string& directory, std::vector<std::string> command) {
    if (directory.empty()) return command;
    if (std::error_code ignored; !std::filesystem::is_directory(directory, ignored))
        throw DeviceError("cannot start {}: there is no directory {}", command.front(), directory);
    requireProgram(command.front(), directory);
    command.insert(command.begin(), {"/usr/bin/env", "--chdir=" + directory, "/usr/bin/nice", "--adjustment=0", "--"});
    return command;
}

Ends makeChannel(bool isSocket) {
    int fds[2];
    if ((isSocket ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) : pipe2(fds, O_CLOEXEC)) != 0) {
        throw DeviceError("cannot create a pipe: {}", systemError());
    }
    return {Descriptor(fds[0]), Descriptor(fds[1])};
}

} // namespace

Subprocess::Subprocess(const std::vector<std::string>& command, const Options& options) : m_ownGroup(options.ownGroup) {
    const std::vector<std::string> words = runningIn(options.directory, command);
    Ends in = makeChannel(true), out = makeChannel(false), err = makeChannel(false);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!options.sharesStreams) {
        posix_spawn_file_actions_adddup2(&actions, in.reading.get(), STDIN_FILENO);
        posix_spawn_file_actions_adddup2(&actions, out.writing.get(), STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, (options.mergeErrors ? out : err).writing.get(), STDERR_FILENO);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    for (const int number : {SIGPIPE, SIGTERM, SIGINT, SIGXFSZ}) sigaddset(&signals, number);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              (options.ownGroup ? POSIX_SPAWN_SETSID : 0));

    const std::vector<std::string> variables = withInherited(options.environment);
    const int error = posix_spawnp(&m_pid, words.front().c_str(), &actions, &attributes, pointersTo(words).data(),
                                   pointersTo(variables).data());
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (error != 0) throw DeviceError("cannot start {}: {}", command.front(), std::generic_category().message(error));
    if (options.diesWithUs) m_killing.emplace([group = m_pid] { ::kill(-group, SIGKILL); });
    input = std::move(in.writing);
    output = std::move(out.reading);
    errors = std::move(err.reading);
}

std::optional<int> Subprocess::wait(double seconds) {
    for (const Stopwatch stopwatch; !m_status;) {
        // Not reaped yet: while it is a zombie, its id still names its group and no other.
        siginfo_t info = {};
        const int result = waitid(P_PID, m_pid, &info, WEXITED | WNOWAIT | (std::isinf(seconds) ? 0 : WNOHANG));
        if (result != 0 && errno == EINTR) continue;
        if (result != 0 || info.si_pid != 0) {
            if (result == 0 && m_ownGroup) ::kill(-m_pid, SIGKILL);
            m_killing.reset();
            int status = 0;
            waitpid(m_pid, &status, 0);
            m_status = status;
        } else if (stopwatch.seconds() >= seconds) {
            break;
        } else {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    }
    return m_status;
}

void Subprocess::kill() {
    if (m_status || std::exchange(m_wasKilled, true)) return;
    ::kill(m_ownGroup ? -m_pid : m_pid, SIGKILL);
    wait(10); // A process stuck in a driver may never go; better to leave it than to hang with it.
}

void Subprocess::signal(int number) const {
    if (!m_status) ::kill(m_pid, number);
}

std::optional<Path> findProgram(const std::string& name) {
    const std::string directories = environment("PATH");
    for (const std::string_view directory : split(directories, ':')) {
        if (Path candidate = Path(directory) / name; access(candidate.c_str(), X_OK) == 0) return candidate;
    }
    return std::nullopt;
}

void requireProgram(const std::string& program, const Path& directory) {
    if (!contains(program, "/")) {
        if (program.empty() || !findProgram(program)) throw Error("{}: no such command", program);
    } else if (access((directory / program).c_str(), X_OK) != 0) {
        throw Error("{}: cannot run: {}", program, systemError());
    }
}

std::string describeExit(int waitStatus) {
    if (!WIFSIGNALED(waitStatus)) return fmt::format("exited with code {}", WEXITSTATUS(waitStatus));
    return fmt::format("was killed by signal {} ({})", WTERMSIG(waitStatus), strsignal(WTERMSIG(waitStatus)));
}

CommandResult runCommand(const std::vector<std::string>& command) {
    Subprocess child(command, {.mergeErrors = true});
    child.input.close();
    CommandResult result;
    char block[4096];
    while (const ssize_t count = read(child.output.get(), block, sizeof block)) {
        if (count < 0 && errno != EINTR) break;
        if (count > 0) result.output.append(block, count);
    }
    result.waitStatus = child.wait(HUGE_VAL).value();
    return result;
}

} // namespace ks
