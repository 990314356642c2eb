#include "model/io/watch_files.h"

#include "model/core/error.h"
#include "model/core/limits.h"
#include "model/core/system/byte_source.h"
#include "model/core/text/json.h"
#include "model/core/text/json_document.h"
#include "model/core/text/pattern.h"
#include "model/core/text/text.h"

#include <fcntl.h>
#include <sys/file.h>

#include <charconv>
#include <set>

namespace ks {
namespace {

constexpr const char* kWatchFormat = "kernelscope-watch";
constexpr std::int64_t kWatchVersion = 1;
constexpr std::size_t kLargestWatchFile = 100'000'000;

std::set<std::int64_t> stepsFilesIn(const Path& directory) {
    static const Pattern name(R"(^steps-(\d{1,12})\.csv$)");
    std::set<std::int64_t> numbers;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(directory, ignored)) {
        if (const std::string number = name.capture(entry.path().filename().string()); !number.empty())
            numbers.insert(std::stoll(number));
    }
    return numbers;
}

std::optional<WatchedStep> parseWatchedStep(std::string_view line) {
    WatchedStep step;
    std::int64_t* const members[] = {&step.process, &step.number,   &step.startNs,    &step.durationNs,
                                     &step.busyNs,  &step.launches, &step.memoryBytes};
    const std::vector<std::string_view> fields = split(trimmed(line), ',');
    if (fields.size() != std::size(members)) return std::nullopt;
    for (std::size_t i = 0; i < fields.size(); ++i) {
        const auto [end, error] = std::from_chars(fields[i].begin(), fields[i].end(), *members[i]);
        if (error != std::errc() || end != fields[i].end() || *members[i] < 0 || *members[i] >= limits::kLatestNs)
            return std::nullopt;
    }
    return step;
}

WatchEvent readWatchEvent(const JsonNode& node) {
    static const Pattern ownName(R"(^(capture-\d+\.json\.zst)?$)");
    WatchEvent event{.kind = node["kind"].text(),
                     .message = node["message"].text(),
                     .file = node.textOr("file"),
                     .line = static_cast<int>(node.integerIf("line").value_or(0)),
                     .step = node["step"].integer(),
                     .timeNs = node["time_ns"].integer(),
                     .count = node["count"].integer(),
                     .lastTimeNs = node["last_time_ns"].integer(),
                     .trace = node.textOr("trace")};
    if (!ownName.foundIn(event.trace)) node["trace"].expected("the name of a capture in this directory");
    return event;
}

} // namespace

bool isWatchDirectory(const Path& path) { return holdsAnything(path / kWatchFile); }
std::string stepsFileName(std::int64_t number) { return fmt::format("steps-{}.csv", number); }

std::string encodeWatchedStep(const WatchedStep& step) {
    return fmt::format("{},{},{},{},{},{},{}\n", step.process, step.number, step.startNs, step.durationNs, step.busyNs,
                       step.launches, step.memoryBytes);
}

std::string encodeWatch(const WatchHistory& history) {
    Json events = Json::array();
    for (const WatchEvent& event : history.events)
        events.push_back({{"kind", event.kind},
                          {"message", event.message},
                          {"file", event.file},
                          {"line", event.line},
                          {"step", event.step},
                          {"time_ns", event.timeNs},
                          {"count", event.count},
                          {"last_time_ns", event.lastTimeNs},
                          {"trace", event.trace}});
    return dumpJson({{"format", kWatchFormat},
                     {"version", kWatchVersion},
                     {"command", history.command},
                     {"ending", history.ending},
                     {"socket", history.socket},
                     {"events", std::move(events)}}) +
           '\n';
}

WatchNews readWatchNews(const Path& directory, WatchCursor cursor) {
    // In this order, so that a watch which has ended is never seen without its last words.
    const Descriptor lock(open((directory / kWatchLockFile).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    WatchNews news{.cursor = cursor, .isRunning = lock.get() >= 0 && flock(lock.get(), LOCK_SH | LOCK_NB) != 0};
    news.description = readText(directory / kWatchFile, kLargestWatchFile);
    const std::set<std::int64_t> files = stepsFilesIn(directory);
    const auto file = files.lower_bound(cursor.file);
    if (file == files.end()) return news;
    const Path path = directory / stepsFileName(*file);
    const std::string text = holdsAnything(path) ? readText(path, kLargestWatchFile) : "";
    const std::size_t end = text.rfind('\n') + 1; // A kill or a full disk may have cut the last line short.
    const std::size_t begin = std::min<std::size_t>(*file == cursor.file ? cursor.offset : 0, end);
    news.steps = text.substr(begin, end - begin);
    news.hasMore = *file != *files.rbegin();
    news.cursor = news.hasMore ? WatchCursor{*file + 1, 0} : WatchCursor{*file, static_cast<std::int64_t>(end)};
    return news;
}

void addWatchNews(const WatchNews& news, const std::string& origin, WatchHistory& history) {
    const JsonNode root = JsonNode::parse(news.description, origin + '/' + kWatchFile);
    root.requireFormat(kWatchFormat, kWatchVersion);
    history.command = root["command"].text();
    history.ending = root.textOr("ending");
    history.socket = root.textOr("socket");
    history.isRunning = news.isRunning;
    history.events.clear();
    for (const JsonNode& node : root.itemsOf("events")) history.events.push_back(readWatchEvent(node));
    for (const std::string_view line : split(news.steps, '\n')) {
        if (trimmed(line).empty() || line.starts_with("process,")) continue;
        const std::optional<WatchedStep> step = parseWatchedStep(line);
        if (!step)
            throw Error("{}: a file of its steps has '{}', which is not seven whole numbers", origin, elided(line, 80));
        history.steps.push_back(*step);
    }
    if (history.steps.size() * sizeof(WatchedStep) > limits::memoryBytes()) limits::refuseMemory();
}

WatchHistory loadWatch(const Path& directory) {
    WatchHistory history;
    for (WatchNews news{.hasMore = true}; news.hasMore;) {
        news = readWatchNews(directory, news.cursor);
        addWatchNews(news, directory, history);
    }
    return history;
}

} // namespace ks
