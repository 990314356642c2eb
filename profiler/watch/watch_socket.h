#pragma once

#include "model/core/system/files.h"

#include <functional>
#include <list>

namespace ks {

/// A Unix socket in a directory that only the user can enter. Recorders stream through it, and `capture` asks on it.
class WatchSocket {
public:
    struct Connection {
        Descriptor socket;
        int id = 0;
    };

    /// Throws Error.
    explicit WatchSocket(const Path& path);

    /// Waits briefly, and gives `visit` what has come on each connection; no bytes when one has closed. False if
    /// nothing came.
    bool poll(const std::function<void(int connection, std::string_view bytes)>& visit);
    /// Sends a last line, and closes it.
    void answer(int connection, const std::string& line);

private:
    static constexpr std::size_t kBlockBytes = 1 << 18;

    Descriptor m_listener;
    std::string m_block = std::string(kBlockBytes, '\0');
    std::list<Connection> m_connections;
    int m_lastId = 0;
};

/// Asks the watch of a directory for its next steps, and waits for the path of their trace. Throws Error.
Path requestCapture(const Path& directory, std::size_t steps);
/// Has it interrupt its program. Throws Error.
void requestInterruption(const Path& directory);

} // namespace ks
