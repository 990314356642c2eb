#include "model/io/loading.h"

#include "model/cache/trace_cache.h"
#include "model/core/text/pattern.h"
#include "model/io/nsight/ncu_trace.h"
#include "model/io/registry.h"
#include "model/io/workloads/workload_reader.h"
#include "model/io/xla/profile_folder.h"
#include "model/trace/assembly/trace_builder.h"
#include "model/trace/processes.h"

#include <algorithm>

namespace ks {
namespace {

/// Reading takes about this share of a load.
constexpr double kReadingShare = 0.85;

/// "report.sqlite" and "2" of "report.sqlite#rank2"; none for a file's own path.
std::vector<std::string> fileAndRankOf(const Path& path) {
    static const Pattern form(R"(^(.+)#rank(\d{1,6})$)");
    std::error_code ignored;
    return std::filesystem::exists(path, ignored) ? std::vector<std::string>() : form.captures(path.string());
}

/// A report beside its export, or JAX's JSON beside its XSpace, is the same recording again.
bool repeatsAnother(const Path& path, const std::vector<Path>& sorted) {
    const std::string name = path;
    for (const auto& [ending, other] :
         {std::pair<std::string_view, const char*>{".nsys-rep", ".sqlite"}, {".xplane.pb", ".trace.json.gz"}}) {
        if (name.ends_with(ending) &&
            std::ranges::binary_search(sorted, Path(name.substr(0, name.size() - ending.size()) + other)))
            return true;
    }
    return false;
}

Trace readTrace(Input& input, const Progress& progress) {
    return namingFile(input.path(), [&] {
        const auto read = std::get<FileFormat::TraceReader>(require(input, FileKind::Trace).read);
        Trace trace = read(input, progress.part(0, kReadingShare)).finish(progress.part(kReadingShare, 1));
        trace.source = input.path();
        return trace;
    });
}

} // namespace

std::shared_ptr<const Trace> loadTrace(const Path& path, const Progress& progress, ColumnCache* cache) {
    if (const auto parts = fileAndRankOf(path); !parts.empty()) {
        const auto whole = loadTrace(Path(parts[0]), progress, cache);
        return namingFile(parts[0], [&] {
            return std::make_shared<const Trace>(extractRank(*whole, std::stoul(parts[1]), {progress.stop}));
        });
    }
    const CachedTrace cached(cache, path);
    if (auto trace = cached.find(progress)) return trace;
    Input input = namingFile(path, [&] { return Input(path); });
    Trace trace = readTrace(input, progress);
    if (trace.events.size() + trace.samples.size() >= CachedTrace::kFewestEvents) return cached.store(std::move(trace));
    return std::make_shared<const Trace>(std::move(trace));
}

std::shared_ptr<const Trace> loadTrace(Input& input, const Progress& progress) {
    return std::make_shared<const Trace>(readTrace(input, progress));
}

std::vector<MemoryHistory> loadMemorySnapshot(const Path& path, const Progress& progress) {
    return namingFile(path, [&] {
        Input input(path);
        return std::get<FileFormat::SnapshotReader>(require(input, FileKind::Snapshot).read)(input, progress);
    });
}

std::vector<Path> tracesIn(const Path& directory) {
    const std::string patterns = filePatterns({FileKind::Trace});
    std::vector<Path> paths;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(directory, error)) {
        if (entry.is_regular_file(error) && matchesPatterns(entry.path(), patterns)) paths.push_back(entry.path());
    }
    std::ranges::sort(paths);
    std::vector<Path> distinct;
    std::ranges::copy_if(paths, std::back_inserter(distinct),
                         [&](const Path& path) { return !repeatsAnother(path, paths); });
    // People keep a look inside one kernel beside the job that it came from.
    if (!std::ranges::all_of(distinct, isFromNsightCompute)) std::erase_if(distinct, isFromNsightCompute);
    return distinct.empty() ? xspacesIn(directory) : distinct;
}

std::vector<Path> filesBehind(const Path& path) try {
    if (const auto parts = fileAndRankOf(path); !parts.empty()) return {parts[0]};
    const FileKind kind = kindOf(path);
    if (kind == FileKind::Workload) {
        std::vector<Path> files;
        for (const auto& [backend, file] : locateWorkload(path))
            std::ranges::move(pathsOf(loadWorkload(file)->files), std::back_inserter(files));
        return files;
    }
    if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) return {path};
    if (kind == FileKind::Trace) return xspacesIn(path);
    Input directory(path);
    const auto& read = identify(directory)->read;
    return kind == FileKind::Run ? std::get<FileFormat::RunLister>(read).list(path)
                                 : std::get<FileFormat::RankLister>(read).list(path);
} catch (const Error&) {
    return {path}; // Whoever opens it will say what is wrong.
}

extern constexpr FileFormat kRankDirectory{"a directory of ranks", "",
                                           [](Input& input) { return fitIf(input.isDirectory(), Fit::Weak); },
                                           FileFormat::RankLister{tracesIn}};

} // namespace ks
