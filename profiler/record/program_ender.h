#pragma once

#include "model/core/progress.h"
#include "profiler/record/process_tree.h"

#include <map>

namespace ks {

class Subprocess;

/// Ends a user's program early, with all that it started. It runs none of the program's handlers, which often save a
/// checkpoint over the last good one, and it waits until the program is writing no file but its logs.
class ProgramEnder {
public:
    enum class Moment {
        AtLaunch, ///< Its recorders hold it at a launch. They must have been given the lease.
        Soonest
    };

    /// The program's files under `ours` do not count. `parts` is where its recorders write.
    ProgramEnder(Path parts, const Path& ours);

    /// Call it many times a second while the program runs, so that its logs are known by the time that it is to end.
    void observe(const Subprocess& program);
    /// Call it many times a second while the program runs. It returns true once it has ended it.
    bool tryToEnd(Subprocess& program, Moment moment);

    /// Told once of a file that holds the end up for some seconds.
    std::function<void(const std::string& message)> onWaiting;

private:
    struct OpenFile {
        std::int64_t bytes = 0, position = 0;
        std::int64_t countedBytes = 0; ///< Its size when `sinceBusy` began.
        Stopwatch sinceBusy;
    };

    /// One that is no log, if there is any.
    std::optional<Path> fileBeingSaved(const std::vector<pid_t>& processes);
    double quietSecondsNeeded(const std::vector<pid_t>& processes, Moment moment) const;
    void setHold(bool isOn);

    Path m_parts;
    std::string m_ours;
    std::map<std::tuple<pid_t, int, ino_t>, OpenFile> m_files;
    std::optional<Stopwatch> m_sinceLooking, m_sinceAsked, m_sinceQuiet;
    bool m_hasSaidWhy = false;
};

} // namespace ks
