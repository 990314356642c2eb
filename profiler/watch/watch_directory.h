#pragma once

#include "model/io/watch_files.h"

#include <functional>
#include <map>

namespace ks {

/// Writes a watch's directory, and keeps it under its limit. A full disk costs only what could not be written.
class WatchDirectory {
public:
    /// Throws Error unless `path` is new or empty.
    WatchDirectory(Path path, std::uintmax_t mostBytes, const std::string& command, const std::string& socket);

    const Path& path() const { return m_path; }
    void addSteps(const std::vector<WatchedStep>& steps);

    /// Counts one more of the event with this key. False if there is none.
    bool countAgain(const std::string& key, std::int64_t timeNs);
    /// A name for a trace that add() is to be given.
    std::string nextTraceName() { return "capture-" + std::to_string(++m_captures) + ".json.zst"; }
    /// An earlier event with that key is replaced. Returns it as it is kept: with no trace, if that does not fit.
    WatchEvent add(const std::string& key, WatchEvent event);
    void end(const std::string& ending);
    /// Writes what has changed.
    void save();

    std::function<void(const std::string&)> onProblem;

private:
    void makeRoom();
    void tellOnce(const std::string& problem);

    const Path m_path;
    const std::uintmax_t m_mostBytes;
    Descriptor m_lock, m_stepsFile;
    WatchHistory m_history;
    std::map<std::string, std::size_t> m_indices;        ///< Of events, by key.
    std::map<std::int64_t, std::uintmax_t> m_stepsBytes; ///< By a file's number.
    std::int64_t m_stepsFiles = 0, m_captures = 0;
    bool m_hasChanged = false, m_hasTold = false;
};

} // namespace ks
