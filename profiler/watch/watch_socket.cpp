#include "profiler/watch/watch_socket.h"

#include "model/core/error.h"
#include "model/core/text/json.h"
#include "model/io/watch_files.h"
#include "profiler/record/unix_socket.h"

#include <poll.h>
#include <unistd.h>

namespace ks {

WatchSocket::WatchSocket(const Path& path) : m_listener(listenAt(path)) {}

bool WatchSocket::poll(const std::function<void(int, std::string_view)>& visit) {
    constexpr int kWaitMilliseconds = 20;
    std::vector<pollfd> waited{{m_listener.get(), POLLIN, 0}};
    for (const Connection& connection : m_connections) waited.push_back({connection.socket.get(), POLLIN, 0});
    if (::poll(waited.data(), waited.size(), kWaitMilliseconds) <= 0) return false;
    auto connection = m_connections.begin();
    for (std::size_t i = 1; i < waited.size(); ++i, ++connection) {
        if (waited[i].revents == 0 || connection->socket.get() < 0) continue;
        const ssize_t count = read(connection->socket.get(), m_block.data(), m_block.size());
        if (count <= 0) connection->socket.close();
        visit(connection->id, std::string_view(m_block).substr(0, std::max<ssize_t>(0, count)));
    }
    m_connections.remove_if([](const Connection& one) { return one.socket.get() < 0; });
    if (waited.front().revents != 0) {
        Descriptor accepted(accept4(m_listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
        if (accepted.get() >= 0) m_connections.push_back({std::move(accepted), ++m_lastId});
    }
    return true;
}

void WatchSocket::answer(int connection, const std::string& line) {
    for (Connection& one : m_connections) {
        if (one.id != connection) continue;
        sendAll(one.socket, line + '\n');
        one.socket.close();
    }
}

namespace {

Descriptor sendToWatch(const Path& directory, const Json& request) {
    if (!isWatchDirectory(directory)) throw Error("{}: is not the directory of a watch", directory.string());
    WatchHistory history;
    addWatchNews(readWatchNews(directory, {INT64_MAX}), directory, history);
    Descriptor socket = history.socket.empty() ? Descriptor() : connectTo(history.socket);
    if (socket.get() < 0 || !sendAll(socket, dumpJson(request) + '\n'))
        throw Error("{}: its watch has ended, or runs on another machine or for another user", directory.string());
    return socket;
}

} // namespace

void requestInterruption(const Path& directory) { sendToWatch(directory, {{"interrupt", true}}); }

Path requestCapture(const Path& directory, std::size_t steps) {
    const Descriptor socket = sendToWatch(directory, {{"steps", steps}});
    std::string text;
    char block[4096];
    for (ssize_t count = 0; (count = read(socket.get(), block, sizeof block)) > 0;) text.append(block, count);
    const Json answer = Json::parse(text, nullptr, false);
    if (!answer.is_object()) throw Error("{}: its watch ended before those steps did", directory.string());
    if (answer.contains("error")) throw Error("{}: {}", directory.string(), answer.value("error", ""));
    return directory / answer.value("trace", "");
}

} // namespace ks
