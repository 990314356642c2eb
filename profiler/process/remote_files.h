#pragma once

#include "model/cache/remote_copies.h"
#include "model/core/progress.h"
#include "model/core/text/json.h"

#include <memory>
#include <vector>

namespace ks {

class EngineConnection;
class ServerChannel;
struct EngineEvents;

/// Brings a file from another machine into the cache, with all that reading it needs: a directory's ranks, or a
/// workload's sources. It throws Error, DeviceError or Cancelled, and then leaves no part of a file.
class RemoteFetch {
public:
    /// Asks what is there. `onWaiting` is the launcher's.
    RemoteFetch(RemotePlace place, std::stop_token stop, std::function<void(std::string_view)> onWaiting = {});
    RemoteFetch(const RemoteFetch&) = delete;
    RemoteFetch& operator=(const RemoteFetch&) = delete;
    ~RemoteFetch();

    /// On that machine.
    const Path& absolutePath() const { return m_absolute; }
    bool isRunningWatch() const { return m_isRunningWatch; }

    /// Returns the copy's path. Only files whose size or time has changed travel, and those compressed.
    Path copy(const Progress& progress);

private:
    struct Entry {
        Path path;
        std::uintmax_t bytes = 0;
        std::filesystem::file_time_type modified;
    };

    void receive(const std::vector<Entry>& wanted, const Path& root, const Progress& progress);

    RemotePlace m_place;
    std::unique_ptr<EngineEvents> m_events;
    std::unique_ptr<EngineConnection> m_engine;
    Path m_absolute;
    std::vector<Entry> m_entries;
    bool m_isRunningWatch = false;
};

// The engine's side. Paths go as bytes, since they need not be UTF-8.
Json serveListing(ServerChannel& channel, const std::string& path);
void serveFiles(ServerChannel& channel, std::string_view paths);

} // namespace ks
