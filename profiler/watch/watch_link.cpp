#include "profiler/watch/watch_link.h"

#include "model/core/system/byte_source.h"
#include "model/core/system/locations.h"
#include "model/core/text/text.h"
#include "profiler/watch/watch_socket.h"

#include <thread>

namespace ks {
namespace {

/// Beside the directory, since the directory has a limit and a program's output has none.
std::string logOfWatch(const std::string& directory) {
    return directory.substr(0, directory.find_last_not_of('/') + 1) + ".log";
}

void startWatch(const std::string& directory, const std::string& workingDirectory,
                const std::vector<std::string>& command, bool tracesGraphNodes) {
    constexpr double kPatienceSeconds = 10;
    constexpr std::size_t kLongestComplaint = 2000;
    const Path place = std::filesystem::absolute(directory), log = logOfWatch(place);
    for (const Path& path : {place, log}) {
        if (std::error_code ignored; std::filesystem::exists(path, ignored))
            throw Error("{}: is there already, and a watch replaces nothing; choose a new directory", path.string());
    }
    requireProgram(command.at(0), workingDirectory);
    createDirectories(place.parent_path());
    std::vector<std::string> words{"/bin/sh",
                                   "-c",
                                   R"(set -C; exec setsid --fork "$@" </dev/null >"$0" 2>&1)",
                                   log,
                                   programDirectory() / "kernelscope",
                                   "watch",
                                   "-o",
                                   place};
    if (tracesGraphNodes) words.emplace_back("--graph-kernels");
    words.emplace_back("--");
    words.insert(words.end(), command.begin(), command.end());
    const std::optional<int> status = Subprocess(words, {.directory = workingDirectory}).wait(kPatienceSeconds);
    for (const Stopwatch waiting; status == 0 && waiting.seconds() < kPatienceSeconds;) {
        if (isWatchDirectory(place)) return;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        // It describes itself before it runs the program, so whatever comes before that is its own complaint.
        if (holdsAnything(log) && !isWatchDirectory(place)) break;
    }
    throw Error("{}: the watch did not start: {}", directory,
                holdsAnything(log) ? elided(trimmed(readFile(log)), kLongestComplaint)
                                   : log.string() + " cannot be written");
}

} // namespace

WatchLink::WatchLink(Launcher launcher, std::string directory, std::stop_token stop)
    : m_launcher(std::move(launcher)), m_directory(std::move(directory)), m_stop(std::move(stop)) {
    m_events.onFile = [this](const std::string& /*name*/, std::string_view bytes) { m_file = bytes; };
}

/// Paths and arguments go as bytes, since they need not be UTF-8.
Json WatchLink::ask(Json with, const std::vector<std::string>& words) {
    std::string bytes = m_directory;
    for (const std::string& word : words) (bytes += '\0') += word;
    if (m_launcher.isLocal()) return serveWatch(with, bytes, m_events);
    if (!m_engine || !m_engine->isAlive()) m_engine = std::make_unique<EngineConnection>(m_launcher, m_events, m_stop);
    return m_engine->request("watch", std::move(with), bytes);
}

void WatchLink::start(const std::vector<std::string>& command, const std::string& workingDirectory,
                      bool tracesGraphNodes) {
    if (command.empty()) throw Error("Type the command that runs your program.");
    std::vector<std::string> words = command;
    words.insert(words.begin(), workingDirectory);
    ask({{"do", "start"}, {"graph_kernels", tracesGraphNodes}}, words);
}

WatchNews WatchLink::news(WatchCursor cursor) {
    const Json answer = ask({{"do", "news"}, {"file", cursor.file}, {"offset", cursor.offset}});
    return {.description = answer.at("description"),
            .steps = answer.at("steps"),
            .cursor = {answer.at("file"), answer.at("offset")},
            .isRunning = answer.at("running"),
            .hasMore = answer.at("more")};
}

std::string WatchLink::trace(const std::string& name) {
    ask({{"do", "trace"}, {"name", name}});
    return std::exchange(m_file, {});
}

std::string WatchLink::capture(std::size_t steps) { return ask({{"do", "capture"}, {"steps", steps}}); }
void WatchLink::interruptProgram() { ask({{"do", "interrupt"}}); }

Json serveWatch(const Json& with, std::string_view words, const EngineEvents& events) {
    const std::vector<std::string_view> parts = split(words, '\0');
    const std::string directory(parts.at(0)), action = with.at("do");
    if (action == "start") {
        startWatch(directory, std::string(parts.at(1)), {parts.begin() + 2, parts.end()}, with.at("graph_kernels"));
        return {};
    }
    if (!isWatchDirectory(directory)) throw Error("{}: is not the directory of a watch", directory);
    if (action == "capture") return requestCapture(directory, with.at("steps")).filename();
    if (action == "news") {
        const WatchNews news = readWatchNews(directory, {with.at("file"), with.at("offset")});
        return {{"description", news.description}, {"steps", news.steps},       {"file", news.cursor.file},
                {"offset", news.cursor.offset},    {"running", news.isRunning}, {"more", news.hasMore}};
    }
    if (action == "interrupt") requestInterruption(directory);
    if (action == "trace") events.onFile({}, readFile(directory / Path(with.at("name").get<std::string>()).filename()));
    return {};
}

} // namespace ks
