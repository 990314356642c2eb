#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ks {

/// One pass of a watched program's loop. Times are from the command's start.
struct WatchedStep {
    std::int64_t process = 0; ///< Counted from 0, in the order in which they began to use a GPU.
    std::int64_t number = 0;  ///< Counted from 1, in its process.
    std::int64_t startNs = 0, durationNs = 0, busyNs = 0;
    std::int64_t launches = 0;
    std::int64_t memoryBytes = 0; ///< That the process has taken from the driver.

    std::int64_t endNs() const { return startNs + durationNs; }
    bool operator==(const WatchedStep&) const = default;
};

/// Something that a watch noticed, or was asked to save. It stands for all of its like.
struct WatchEvent {
    std::string kind;
    std::string message; ///< One sentence, about the first.
    std::string file;
    int line = 0;
    std::int64_t step = 0, timeNs = 0; ///< Of the first.
    std::int64_t count = 1, lastTimeNs = 0;
    std::string trace; ///< The name of a file in the directory; empty for none.
    bool operator==(const WatchEvent&) const = default;
};

struct WatchHistory {
    std::string command;
    std::string ending; ///< "exited with code 0"; empty while it runs, and if the watch was killed.
    std::string socket; ///< On which it takes requests.
    std::vector<WatchEvent> events;
    std::vector<WatchedStep> steps;
    bool isRunning = false;
};

} // namespace ks
