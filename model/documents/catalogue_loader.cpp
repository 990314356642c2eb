#include "model/documents/catalogue_loader.h"

#include "model/documents/groundwork_cache.h"
#include "model/documents/job_loader.h"
#include "model/io/loading.h"
#include "model/io/registry.h"
#include "model/io/runs/run_import.h"
#include "model/io/watch_files.h"
#include "model/query/tables/tables.h"
#include "model/trace/processes.h"

namespace ks {
namespace {

JobOnDemand jobMadeOnce(std::function<JobAnalysis(const Progress&)> make) {
    return [make = std::move(make),
            job = std::make_shared<std::optional<JobAnalysis>>()](const Progress& progress) -> const JobAnalysis& {
        if (!*job) *job = make(progress);
        return **job;
    };
}

Catalogue catalogueOfDirectory(const Path& directory, const Assumptions& assumptions, std::vector<Note>& notes,
                               const Progress& progress, ColumnCache* cache) {
    std::mutex mutex;
    std::map<std::size_t, Interpretation> loaded;
    notes = readRanks(directory, assumptions, progress, cache, [&](std::size_t place, const Interpretation& rank) {
        const std::scoped_lock lock(mutex);
        loaded.emplace(place, rank);
    });
    std::vector<Interpretation> ranks;
    ranks.reserve(loaded.size());
    for (const auto& [place, rank] : loaded) ranks.push_back(rank);
    return catalogueOf(ranks, jobMadeOnce([ranks](const Progress& own) {
                           std::vector<RankSummary> summaries;
                           summaries.reserve(ranks.size());
                           for (const Interpretation& rank : ranks) summaries.push_back(summariseRank(rank, own));
                           return analyseJob(std::move(summaries));
                       }));
}

} // namespace

Catalogue loadCatalogue(const Path& path, const Assumptions& assumptions, std::vector<Note>& notes,
                        const Progress& progress, ColumnCache* cache) {
    if (isWatchDirectory(path)) return catalogueOf(std::make_shared<const WatchHistory>(loadWatch(path)));
    const FileKind kind = kindOf(path);
    if (kind == FileKind::Snapshot) return catalogueOf(loadMemorySnapshot(path, progress));
    if (kind == FileKind::Run) {
        const auto run = std::make_shared<const Run>(importRun(path));
        for (const std::string& warning : run->warnings) notes.push_back({"warning", warning});
        return catalogueOf(run);
    }
    if (std::error_code ignored; kind != FileKind::Trace && std::filesystem::is_directory(path, ignored))
        return catalogueOfDirectory(path, assumptions, notes, progress, cache);
    const std::shared_ptr<const Trace> trace = loadTrace(path, progress, cache);
    notes = trace->notes;
    const std::size_t rankCount = ranksIn(*trace).size();
    if (rankCount == 0) return catalogueOf(interpretWithCache(cache, trace, assumptions, {progress.stop}));
    std::vector<Interpretation> ranks;
    ranks.reserve(rankCount);
    for (std::size_t rank = 0; rank < rankCount; ++rank)
        ranks.emplace_back(std::make_shared<const Trace>(extractRank(*trace, rank, {progress.stop})), assumptions,
                           Progress{progress.stop});
    return catalogueOf(
        ranks, jobMadeOnce([trace, assumptions](const Progress& own) { return jobOf(*trace, assumptions, own); }));
}

} // namespace ks
