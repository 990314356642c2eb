#include "model/io/xla/profile_folder.h"

#include <algorithm>

namespace ks {
namespace {

std::vector<Path> entriesOf(const Path& directory) {
    std::vector<Path> paths;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(directory, ignored)) paths.push_back(entry.path());
    std::ranges::sort(paths);
    return paths;
}

std::vector<Path> directlyIn(const Path& directory) {
    std::vector<Path> paths = entriesOf(directory);
    std::erase_if(paths, [](const Path& path) { return !matchesPatterns(path, "*.xplane.pb"); });
    return paths;
}

} // namespace

std::vector<Path> xspacesIn(const Path& directory) {
    std::vector<Path> found = directlyIn(directory);
    for (const char* below : {"plugins/profile", "profile", "."}) {
        const std::vector<Path> runs = entriesOf(directory / below); // Their names are dates.
        for (auto run = runs.rbegin(); found.empty() && run != runs.rend(); ++run) found = directlyIn(*run);
    }
    return found;
}

Fit fitOfProfileFolder(const Path& directory) {
    const std::vector<Path> hosts = xspacesIn(directory);
    if (hosts.empty()) return Fit::No;
    // With other traces in it, it is a job to a command that takes one.
    const bool hasOthers =
        std::ranges::any_of(entriesOf(directory), [](const Path& path) { return matchesPatterns(path, "*.json"); });
    return hosts.size() == 1 && !hasOthers ? Fit::Strong : Fit::Weak;
}

} // namespace ks
