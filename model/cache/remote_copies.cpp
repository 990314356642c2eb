#include "model/cache/remote_copies.h"

#include "model/cache/column_cache.h"
#include "model/core/hash.h"
#include "model/core/system/locations.h"
#include "model/core/text/pattern.h"
#include "model/core/text/text.h"

#include <map>

namespace ks {
namespace {

namespace fs = std::filesystem;

/// The first holds the launcher, the path as it was given and the copy's, with zeros between.
constexpr const char *kOriginFile = "origin", *kCopiesFolder = "files";
constexpr std::string_view kSsh = "ssh ";

Path remoteDirectory() { return fs::absolute(cacheDirectory() / "remote").lexically_normal(); }

std::uintmax_t bytesUnder(const Path& directory) {
    std::uintmax_t bytes = 0;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(directory, error), end; entry != end; entry.increment(error)) {
        if (const std::uintmax_t size = entry->file_size(error); !error) bytes += size;
    }
    return bytes;
}

/// Those three, of the entry in which a file lies; or none.
std::vector<std::string> originOfEntry(const Path& file) {
    const Path inside = file.lexically_normal().lexically_relative(remoteDirectory());
    if (inside.empty() || *inside.begin() == "..") return {};
    const Path origin = remoteDirectory() / *inside.begin() / kOriginFile;
    const std::string text = holdsAnything(origin) ? readFile(origin) : "";
    const std::vector<std::string_view> parts = split(text, '\0');
    return parts.size() == 3 ? std::vector<std::string>(parts.begin(), parts.end()) : std::vector<std::string>();
}

} // namespace

std::optional<RemotePlace> RemotePlace::named(const std::string& name) {
    static const Pattern host(R"(^(\w[\w.-]*@)?\w[\w.-]*$)");
    const std::size_t colon = name.find(':');
    if (colon == std::string::npos || !host.matchesWhole(name.substr(0, colon))) return std::nullopt;
    const std::string path = name.substr(colon + 1);
    std::error_code ignored;
    const bool isHere = fs::exists(name, ignored) || fs::exists(name.substr(0, name.rfind("#rank")), ignored);
    if (isHere || path.empty() || path.starts_with("//")) return std::nullopt; // The last is a URL.
    return RemotePlace{std::string(kSsh) + name.substr(0, colon), path};
}

std::optional<RemotePlace> RemotePlace::ofCopy(const Path& copy) {
    const std::vector<std::string> origin = originOfEntry(copy);
    if (origin.empty() || Path(origin[2]) / "" != copy / "") return std::nullopt;
    return RemotePlace{origin[0], origin[1]};
}

std::string RemotePlace::name() const {
    const bool isHost = launcher.starts_with(kSsh) && launcher.find(' ', kSsh.size()) == std::string::npos;
    return isHost ? fmt::format("{}:{}", launcher.substr(kSsh.size()), path)
                  : fmt::format("{} (through `{}`)", path, launcher);
}

std::string launcherOfCopy(const Path& file) {
    const std::vector<std::string> origin = originOfEntry(file);
    return origin.empty() ? "" : origin.front();
}

Path enterRemoteCopy(const RemotePlace& place, const Path& absolute) {
    const std::string asked = place.launcher + '\0' + place.path;
    const Path entry = remoteDirectory() / digest(asked);
    Path root = entry / kCopiesFolder;
    createDirectories(root);
    fs::permissions(remoteDirectory(), fs::perms::owner_all); // The other machine may keep these from other users.
    writeAtomically(entry / kOriginFile, asked + '\0' + placeOfCopy(root, absolute).string(), Durability::SurvivesKill);
    return root;
}

Path placeOfCopy(const Path& root, const Path& absolute) {
    return root / ("/" / absolute).lexically_normal().relative_path();
}

void makeRoomForRemoteCopy(std::uintmax_t moreBytes) {
    constexpr std::chrono::minutes kInUse(10);
    std::multimap<fs::file_time_type, Path, std::greater<>> latestFirst;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(remoteDirectory(), ignored))
        latestFirst.emplace(fs::last_write_time(entry.path() / kOriginFile, ignored), entry.path() / kCopiesFolder);
    std::uintmax_t bytes = moreBytes;
    for (const auto& [used, copies] : latestFirst) {
        bytes += bytesUnder(copies);
        if (bytes > ColumnCache::usualLimitBytes() && used < fs::file_time_type::clock::now() - kInUse)
            fs::remove_all(copies, ignored);
    }
}

} // namespace ks
