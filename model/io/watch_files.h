#pragma once

// A watch's directory has watch.json, which is replaced whole; steps-N.csv, which only grow, and of which the oldest
// are removed; the traces that watch.json names; and a file that the watch holds a lock on while it lives.

#include "model/core/system/files.h"
#include "model/trace/watch_history.h"

namespace ks {

constexpr const char *kWatchFile = "watch.json", *kWatchLockFile = "lock";
constexpr const char* kWatchStepsHeader = "process,step,start_ns,duration_ns,busy_ns,launches,memory_bytes\n";

bool isWatchDirectory(const Path& path);
std::string stepsFileName(std::int64_t number);
std::string encodeWatchedStep(const WatchedStep& step);
/// All of it but the steps.
std::string encodeWatch(const WatchHistory& history);

/// How far a reader has come in the files of steps.
struct WatchCursor {
    std::int64_t file = 0, offset = 0;
};

/// What a directory holds past a cursor, as text, so that it can come from another machine.
struct WatchNews {
    std::string description, steps;
    WatchCursor cursor;
    bool isRunning = false;
    bool hasMore = false; ///< It gives at most one file of steps at a time.
};
/// These throw Error.
WatchNews readWatchNews(const Path& directory, WatchCursor cursor);
void addWatchNews(const WatchNews& news, const std::string& origin, WatchHistory& history);
WatchHistory loadWatch(const Path& directory);

} // namespace ks
