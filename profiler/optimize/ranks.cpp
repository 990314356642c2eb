#include "profiler/optimize/ranks.h"

#include "profiler/record/unix_socket.h"

#include <fcntl.h>

namespace ks {

Ranks::Ranks(const Path& socket, Json opening) : m_listener(listenAt(socket)), m_opening(std::move(opening)) {
    fcntl(m_listener.get(), F_SETFL, O_NONBLOCK);
}

void Ranks::listen() {
    for (int accepted = 0; (accepted = accept4(m_listener.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
        const Rank& rank = m_ranks.emplace_back(Rank{Descriptor(accepted)});
        // One that comes late must not answer for an order that it never had.
        send(rank, m_serial == 0 ? m_opening : Json{{"do", "run"}});
    }
    m_mostAtOnce = std::max(m_mostAtOnce, m_ranks.size());
    m_ranks.remove_if([this](Rank& rank) { return !read(rank); });
    m_ranks.sort([](const Rank& one, const Rank& other) { return one.number < other.number; });
}

bool Ranks::read(Rank& rank) {
    char block[1 << 16];
    ssize_t count = 0;
    while ((count = recv(rank.socket.get(), block, sizeof block, MSG_DONTWAIT)) > 0) rank.unread.append(block, count);
    const bool isOpen = count < 0 && (errno == EAGAIN || errno == EINTR);
    for (std::size_t end = 0; (end = rank.unread.find('\n')) != std::string::npos; rank.unread.erase(0, end + 1))
        note(rank, Json::parse(rank.unread.substr(0, end)));
    return isOpen;
}

void Ranks::note(Rank& rank, const Json& message) {
    if (message.contains("python")) {
        rank.number = message["rank"].get<int>();
        if (onPython) std::exchange(onPython, nullptr)(message["python"].get<std::string>());
    }
    if (message.contains("kernel")) kernels.insert(message["kernel"].get<std::string>());
    if (message.contains("captured")) captured.insert(message["captured"].get<std::string>());
    if (message.contains("own")) times = message;
    if (message.value("serial", SIZE_MAX) == m_serial) rank.answer = message;
}

void Ranks::send(const Rank& rank, Json order) const {
    order["serial"] = m_serial;
    sendAll(rank.socket, dumpJson(order) + '\n'); // If it has gone, read() finds that out.
}

void Ranks::order(const Json& order) {
    ++m_serial;
    for (Rank& rank : m_ranks) {
        rank.answer = nullptr;
        send(rank, order);
    }
}

void Ranks::orderFirst(Json order) {
    ++m_serial;
    for (Rank& rank : m_ranks) rank.answer = nullptr;
    if (!m_ranks.empty()) send(m_ranks.front(), std::move(order));
}

std::vector<Json> Ranks::answers() const {
    std::vector<Json> given;
    for (const Rank& rank : m_ranks) {
        if (!rank.answer.is_null()) given.push_back(rank.answer);
    }
    return given;
}

} // namespace ks
