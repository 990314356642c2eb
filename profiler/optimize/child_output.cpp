#include "profiler/optimize/child_output.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace ks {

ChildOutput readOutput(Subprocess& child) {
    constexpr int kWaitMs = 20;
    pollfd streams[] = {{child.output.get(), POLLIN, 0}, {child.errors.get(), POLLIN, 0}};
    poll(streams, std::size(streams), kWaitMs);
    const auto readFrom = [](Descriptor& stream, const pollfd& polled) {
        if (polled.revents == 0) return std::string();
        char block[1 << 16];
        const ssize_t count = read(stream.get(), block, sizeof block);
        if (count == 0) stream.close(); // Or every later poll would return at once.
        return std::string(block, std::max<ssize_t>(count, 0));
    };
    return {readFrom(child.output, streams[0]), readFrom(child.errors, streams[1])};
}

void sendTo(const Subprocess& child, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = send(child.input.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) return;
        bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
}

} // namespace ks
