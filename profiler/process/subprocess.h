#pragma once

#include "model/core/files.h"

#include <sys/types.h>

#include <optional>
#include <vector>

namespace ks {

/// A child process with pipes to its input and outputs. Killed, if it still runs, when this object goes.
class Subprocess {
public:
    struct Options {
        bool mergeErrors = false; ///< Its stderr goes to `output`.
        bool ownGroup =
            false; ///< It leads a process group: Ctrl-C does not reach it, and kill() takes its children too.
    };

    /// No shell is involved. Throws DeviceError if it cannot start.
    Subprocess(const std::vector<std::string>& command, Options options);
    Subprocess(const Subprocess&) = delete;
    Subprocess& operator=(const Subprocess&) = delete;
    ~Subprocess() { kill(); }

    /// Its wait status, once it has ended; waits at most `seconds`.
    std::optional<int> wait(double seconds);
    void kill();

    /// A socket rather than a pipe, so that writing to a dead child is an error and not a signal.
    Descriptor input;
    Descriptor output;
    Descriptor errors;

private:
    pid_t m_pid = 0;
    bool m_ownGroup;
    std::optional<int> m_status;
};

/// "exited with code 1", "was killed by signal 11 (Segmentation fault)".
std::string describeExit(int waitStatus);

struct CommandResult {
    int waitStatus = 0;
    std::string output; ///< With its stderr.
};

CommandResult runCommand(const std::vector<std::string>& command);

} // namespace ks
