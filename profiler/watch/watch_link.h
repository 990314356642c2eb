#pragma once

#include "model/io/watch_files.h"
#include "profiler/process/engine_connection.h"

#include <memory>

namespace ks {

/// Reaches a watch's directory, here or through a launcher. Nothing that happens to it touches the watch. Its calls
/// wait, are for one thread at a time, and throw Error, DeviceError or Cancelled.
class WatchLink {
public:
    WatchLink(Launcher launcher, std::string directory, std::stop_token stop = {});

    /// Starts a watch in a session of its own. What the program prints goes to DIRECTORY.log.
    void start(const std::vector<std::string>& command, const std::string& workingDirectory, bool tracesGraphNodes);
    WatchNews news(WatchCursor cursor);
    /// The whole file of one of its captures.
    std::string trace(const std::string& name);
    /// Returns the name of the trace.
    std::string capture(std::size_t steps);
    /// As Ctrl+C would.
    void interruptProgram();

private:
    Json ask(Json with, const std::vector<std::string>& words = {});

    Launcher m_launcher;
    std::string m_directory, m_file;
    std::stop_token m_stop;
    EngineEvents m_events;
    std::unique_ptr<EngineConnection> m_engine;
};

/// The engine's side.
Json serveWatch(const Json& with, std::string_view words, const EngineEvents& events);

} // namespace ks
