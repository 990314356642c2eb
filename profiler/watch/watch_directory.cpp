#include "profiler/watch/watch_directory.h"

#include "model/core/error.h"

#include <fcntl.h>
#include <ranges>
#include <sys/file.h>

namespace ks {

WatchDirectory::WatchDirectory(Path path, std::uintmax_t mostBytes, const std::string& command,
                               const std::string& socket)
    : m_path(std::move(path)), m_mostBytes(mostBytes), m_history{.command = command, .socket = socket} {
    std::error_code ignored;
    if (std::filesystem::exists(m_path, ignored) &&
        !(std::filesystem::is_directory(m_path, ignored) && std::filesystem::is_empty(m_path, ignored)))
        throw Error("{}: is there already, and a watch replaces nothing; choose a new directory", m_path.string());
    createDirectories(m_path);
    m_lock = Descriptor(open((m_path / kWatchLockFile).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (m_lock.get() < 0) throw Error("{}: cannot write: {}", m_path.string(), systemError());
    flock(m_lock.get(), LOCK_EX); // Where the file system has no locks, readers only take the watch for ended.
    writeAtomically(m_path / kWatchFile, encodeWatch(m_history));
}

void WatchDirectory::tellOnce(const std::string& problem) {
    if (!std::exchange(m_hasTold, true) && onProblem) onProblem(problem);
}

void WatchDirectory::addSteps(const std::vector<WatchedStep>& steps) {
    constexpr std::uintmax_t kLargestFile = 1'000'000, kFewestFiles = 16;
    const std::uintmax_t fileBytes = std::min(kLargestFile, m_mostBytes / kFewestFiles);
    for (std::size_t next = 0; next < steps.size();) {
        std::string text;
        if (m_stepsFile.get() < 0 || m_stepsBytes[m_stepsFiles] >= fileBytes) {
            const Path path = m_path / stepsFileName(++m_stepsFiles);
            m_stepsFile = Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
            text = kWatchStepsHeader;
        }
        std::uintmax_t& bytes = m_stepsBytes[m_stepsFiles];
        do {
            text += encodeWatchedStep(steps[next++]);
        } while (next < steps.size() && bytes + text.size() < fileBytes);
        if (std::exchange(bytes, bytes + text.size()) == 0) makeRoom();
        if (m_stepsFile.writeAll(text)) continue;
        tellOnce(fmt::format("{}: cannot write, so steps are lost: {}", m_path.string(), systemError()));
        m_stepsFile.close(); // Its last line may be cut short, so nothing may follow that.
        if (holdsAnything(m_path / stepsFileName(m_stepsFiles))) return;
        std::error_code ignored;
        std::filesystem::remove(m_path / stepsFileName(m_stepsFiles), ignored);
        m_stepsBytes.erase(m_stepsFiles);
        return;
    }
}

/// Steps may take a third of the limit and traces half, which leaves room for the description and for a file that is
/// being replaced. The oldest of each go first.
void WatchDirectory::makeRoom() {
    std::error_code ignored;
    std::uintmax_t bytes = 0;
    for (const auto& [number, own] : m_stepsBytes) bytes += own;
    for (; bytes > m_mostBytes / 3 && m_stepsBytes.size() > 1; m_stepsBytes.erase(m_stepsBytes.begin())) {
        bytes -= m_stepsBytes.begin()->second;
        std::filesystem::remove(m_path / stepsFileName(m_stepsBytes.begin()->first), ignored);
    }
    bytes = 0;
    for (WatchEvent& event : m_history.events | std::views::reverse) {
        if (!holdsAnything(m_path / event.trace)) continue;
        const std::uintmax_t own = std::filesystem::file_size(m_path / event.trace, ignored);
        if (bytes + own <= m_mostBytes / 2) {
            bytes += own;
            continue;
        }
        std::filesystem::remove(m_path / std::exchange(event.trace, {}), ignored);
        m_hasChanged = true;
    }
}

bool WatchDirectory::countAgain(const std::string& key, std::int64_t timeNs) {
    const auto index = m_indices.find(key);
    if (index == m_indices.end()) return false;
    WatchEvent& event = m_history.events[index->second];
    ++event.count;
    event.lastTimeNs = timeNs;
    return m_hasChanged = true;
}

WatchEvent WatchDirectory::add(const std::string& key, WatchEvent event) {
    constexpr std::size_t kMostEvents = 1000;
    event.lastTimeNs = event.timeNs;
    // Past that many, the last place holds the newest.
    const auto [index, isNew] = m_indices.try_emplace(key, std::min(m_history.events.size(), kMostEvents - 1));
    m_history.events.resize(std::max(m_history.events.size(), index->second + 1));
    WatchEvent& kept = m_history.events[index->second];
    if (std::error_code ignored; !kept.trace.empty()) std::filesystem::remove(m_path / kept.trace, ignored);
    kept = std::move(event);
    m_hasChanged = true;
    makeRoom();
    save();
    return kept;
}

void WatchDirectory::end(const std::string& ending) {
    m_history.ending = ending;
    m_history.socket.clear();
    m_hasChanged = true;
    save();
}

void WatchDirectory::save() try {
    if (!m_hasChanged) return;
    writeAtomically(m_path / kWatchFile, encodeWatch(m_history), Durability::SurvivesKill);
    m_hasChanged = false;
} catch (const Error& error) {
    tellOnce(error.what());
}

} // namespace ks
