#include "profiler/record/unix_socket.h"

#include "model/core/error.h"

#include <fcntl.h>
#include <sys/un.h>

namespace ks {
namespace {

/// A socket's address holds only about a hundred bytes, so it goes through a descriptor of the directory.
Descriptor socketAt(const Path& path, int (*attach)(int, const sockaddr*, socklen_t)) {
    const Descriptor directory(open(path.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    sockaddr_un address{.sun_family = AF_UNIX};
    fmt::format_to_n(address.sun_path, sizeof address.sun_path - 1, "/proc/self/fd/{}/{}", directory.get(),
                     path.filename().string());
    Descriptor made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    return attach(made.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? std::move(made)
                                                                                                : Descriptor();
}

} // namespace

Descriptor listenAt(const Path& path) {
    Descriptor listener = socketAt(path, bind);
    if (listener.get() < 0 || listen(listener.get(), SOMAXCONN) != 0)
        throw Error("{}: cannot listen: {}", path.string(), systemError());
    return listener;
}

Descriptor connectTo(const Path& path) {
    Descriptor connected = socketAt(path, connect);
    const timeval patience{.tv_sec = 10};
    setsockopt(connected.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    return connected;
}

bool sendAll(const Descriptor& socket, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) return false;
        bytes.remove_prefix(std::max<ssize_t>(0, count));
    }
    return true;
}

} // namespace ks
