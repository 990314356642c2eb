#include "profiler/process/remote_files.h"

#include "model/core/system/byte_source.h"
#include "model/core/system/locations.h"
#include "model/core/text/text.h"
#include "model/documents/tuning_loader.h"
#include "model/io/compressed_file.h"
#include "model/io/loading.h"
#include "model/io/watch_files.h"
#include "profiler/process/engine_connection.h"
#include "profiler/process/server_channel.h"

#include <set>

namespace ks {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kTravellingBytes = 1 << 20;

std::vector<Path> filesToOffer(const Path& path) {
    if (!isWatchDirectory(path) && !isOptimizeDirectory(path)) return filesBehind(path);
    std::vector<Path> files;
    for (const auto& entry : fs::directory_iterator(path)) {
        if (entry.is_regular_file()) files.push_back(entry.path());
    }
    return files;
}

/// A rank that has gone from a job there must go here too.
void removeAllBut(const std::set<Path>& kept, const Path& root) {
    for (const Path& file : std::vector<Path>(fs::recursive_directory_iterator(root), {})) {
        std::error_code ignored;
        if (fs::is_regular_file(file, ignored) && !kept.contains(file)) fs::remove(file, ignored);
    }
}

} // namespace

RemoteFetch::RemoteFetch(RemotePlace place, std::stop_token stop, std::function<void(std::string_view)> onWaiting)
    : m_place(std::move(place)), m_events(std::make_unique<EngineEvents>()) {
    Launcher launcher = Launcher::parse(m_place.launcher);
    launcher.onWaiting = std::move(onWaiting);
    try {
        m_engine = std::make_unique<EngineConnection>(launcher, *m_events, std::move(stop));
    } catch (const DeviceError& error) {
        throw DeviceError("{}: {}", m_place.name(), error.what());
    }
    m_engine->onOtherEvent = [this](Message& message) {
        const Json& header = message.header;
        if (header.at("event") == "absolute") m_absolute = message.bytes;
        if (header.at("event") != "entry") return;
        const std::chrono::sys_time modified(std::chrono::nanoseconds(header.at("modified_ns").get<std::int64_t>()));
        m_entries.push_back({message.bytes, header.at("size"), std::chrono::file_clock::from_sys(modified)});
    };
    m_isRunningWatch =
        namingFile(m_place.name(), [&] { return m_engine->request("list", {}, m_place.path); }).at("running");
}

RemoteFetch::~RemoteFetch() = default;

Path RemoteFetch::copy(const Progress& progress) {
    const Path root = enterRemoteCopy(m_place, m_absolute);
    std::vector<Entry> wanted;
    std::set<Path> kept;
    for (const Entry& entry : m_entries) {
        const Path file = *kept.insert(placeOfCopy(root, entry.path)).first;
        std::error_code ignored;
        if (fs::file_size(file, ignored) != entry.bytes || fs::last_write_time(file, ignored) != entry.modified)
            wanted.push_back(entry);
    }
    removeAllBut(kept, root);
    if (!wanted.empty()) namingFile(m_place.name(), [&] { receive(wanted, root, progress); });
    return placeOfCopy(root, m_absolute);
}

void RemoteFetch::receive(const std::vector<Entry>& wanted, const Path& root, const Progress& progress) {
    std::vector<std::string> paths;
    std::uintmax_t allBytes = 0, receivedBytes = 0;
    for (const Entry& entry : wanted) {
        paths.push_back(entry.path);
        allBytes += entry.bytes;
    }
    makeRoomForRemoteCopy(allBytes);
    std::size_t whole = 0;
    std::optional<AtomicFile> file;
    m_engine->onOtherEvent = [&](Message& message) {
        const Entry& entry = wanted.at(whole);
        const Path path = placeOfCopy(root, entry.path);
        if (!file) {
            createDirectories(path.parent_path());
            file.emplace(path);
        }
        const std::string bytes = bytesOfZstdFrame(message.bytes, kTravellingBytes);
        file->write(bytes);
        receivedBytes += bytes.size();
        progress.report(static_cast<double>(receivedBytes) /
                        static_cast<double>(std::max(allBytes, receivedBytes + 1)));
        if (!message.header.at("last")) return;
        file->commit();
        file.reset();
        fs::last_write_time(path, entry.modified);
        ++whole;
    };
    m_engine->request("send", {}, joined(paths, {"\0", 1}));
}

Json serveListing(ServerChannel& channel, const std::string& path) {
    const Path given = path.starts_with("~/") ? Path(environment("HOME") + path.substr(1)) : Path(path);
    const Path absolute = fs::weakly_canonical(fs::absolute(given).parent_path()) / given.filename();
    channel.send({{"event", "absolute"}}, absolute.string());
    const std::vector<Path> files = filesToOffer(absolute);
    if (files.empty()) throw Error("the directory holds no trace and no run");
    for (const Path& file : files) {
        std::error_code error;
        if (!fs::is_regular_file(file, error))
            throw Error("cannot open: {}", error ? error.message() : "it holds nothing that Kernelscope reads");
        const auto modified = std::chrono::file_clock::to_sys(fs::last_write_time(file));
        channel.send({{"event", "entry"},
                      {"size", fs::file_size(file)},
                      {"modified_ns", std::chrono::nanoseconds(modified.time_since_epoch()).count()}},
                     file.string());
    }
    return {{"running", isWatchDirectory(absolute) && readWatchNews(absolute, {INT64_MAX}).isRunning}};
}

void serveFiles(ServerChannel& channel, std::string_view paths) {
    std::string block(kTravellingBytes, '\0');
    for (const std::string_view path : split(paths, '\0')) {
        const auto source = fileSource(path);
        for (bool isLast = false; !isLast;) {
            const std::size_t count = source->read(block.data(), block.size());
            isLast = count < block.size();
            if (!channel.send({{"event", "block"}, {"last", isLast}}, zstdFrameOf({block.data(), count}))) return;
        }
    }
}

} // namespace ks
