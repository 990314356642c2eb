#include "model/documents/job_loader.h"

#include "model/core/parallel.h"
#include "model/core/text/text.h"
#include "model/documents/groundwork_cache.h"
#include "model/documents/tuning_loader.h"
#include "model/io/loading.h"
#include "model/io/watch_files.h"
#include "model/trace/processes.h"

#include <algorithm>
#include <atomic>
#include <fmt/core.h>

namespace ks {
namespace {

/// One recording begins and ends at the same moment for all ranks, which may be within a collective that only some have
/// reached. Its ranks share a clock, so that shows.
void dropUnsharedEdges(std::vector<RankSummary>& ranks) {
    constexpr std::size_t kMostDropped = 8;
    for (const bool atFront : {true, false}) {
        const auto edgeOf = [&](const RankSummary& rank) -> const RankSummary::Call& {
            return atFront ? rank.calls.front() : rank.calls.back();
        };
        const auto endOf = [&](const RankSummary& rank) { return edgeOf(rank).endNs; };
        for (std::size_t i = 0; i < kMostDropped * ranks.size(); ++i) {
            if (std::ranges::any_of(ranks, [](const RankSummary& rank) { return rank.calls.empty(); })) return;
            const auto [first, last] = std::ranges::minmax_element(ranks, {}, endOf);
            const bool overlap = static_cast<double>(endOf(*last) - endOf(*first)) <= edgeOf(*last).durationNs;
            if (overlap && edgeOf(*first).collective.name == edgeOf(*last).collective.name) break;
            if (atFront)
                first->calls.erase(first->calls.begin());
            else
                last->calls.pop_back();
        }
    }
}

} // namespace

std::vector<Note> readRanks(const Path& directory, Assumptions assumptions, const Progress& progress,
                            ColumnCache* cache, const std::function<void(std::size_t, const Interpretation&)>& use) {
    if (isOptimizeDirectory(directory))
        throw Error(
            "{0}: holds the work of `kernelscope optimize`, and no job. `kernelscope summary {0}` has its result",
            directory.string());
    if (isWatchDirectory(directory))
        throw Error("{0}: is the directory of a watch, and no job. `kernelscope summary {0}` lists its traces",
                    directory.string());
    const std::vector<Path> paths = tracesIn(directory);
    if (!assumptions.categories) assumptions.categories = std::make_shared<const CategoryRules>(CategoryRules::load());
    std::vector<std::string> failures(paths.size());
    std::atomic<std::size_t> next = 0, done = 0;
    // One load already parses on every core; a few together fill the gaps in its serial parts, and bound the memory.
    parallelFor(std::clamp(coreCount() / 2, 2U, 8U), [&](std::size_t) {
        for (std::size_t i = next++; i < paths.size(); i = next++) {
            try {
                const Progress own{progress.stop};
                use(i, interpretWithCache(cache, loadTrace(paths[i], own, cache), assumptions, own));
            } catch (const Error& error) {
                failures[i] = error.what();
            }
            progress.report(static_cast<double>(++done) / static_cast<double>(paths.size()));
        }
    });
    std::erase(failures, "");
    if (failures.size() == paths.size())
        throw Error("{}: this directory has no trace that can be read{}", directory.string(),
                    failures.empty() ? "; expected one .json or .json.gz for each rank" : ". " + failures.front());
    std::vector<Note> notes;
    notes.reserve(failures.size());
    for (const std::string& failure : failures) notes.push_back({"unreadable_file", "Left out: " + failure});
    return notes;
}

JobAnalysis loadJob(const Path& directory, const Assumptions& assumptions, const Progress& progress,
                    const JobQuestion& question, ColumnCache* cache) {
    if (std::error_code ignored; !std::filesystem::is_directory(directory, ignored))
        return jobOf(*loadTrace(directory, progress, cache), assumptions, {progress.stop}, question);
    std::mutex mutex;
    std::map<std::size_t, RankSummary> loaded;
    const std::vector<Note> unread =
        readRanks(directory, assumptions, progress, cache, [&](std::size_t place, const Interpretation& rank) {
            RankSummary summary = summariseRank(rank, {progress.stop}, question);
            const std::scoped_lock lock(mutex);
            loaded.emplace(place, std::move(summary));
        });
    std::vector<RankSummary> ranks;
    ranks.reserve(loaded.size());
    for (auto& [place, rank] : loaded) ranks.push_back(std::move(rank));
    JobAnalysis job = analyseJob(std::move(ranks));
    job.source = directory;
    std::ranges::copy(unread, std::back_inserter(job.notes));
    return job;
}

JobAnalysis jobOf(const Trace& whole, const Assumptions& assumptions, const Progress& progress,
                  const JobQuestion& question) {
    std::vector<RankSummary> ranks(ranksIn(whole).size());
    if (ranks.empty()) throw Error("{}: holds one process's work, and no job", whole.source);
    for (std::size_t i = 0; i < ranks.size(); ++i) {
        progress.report(static_cast<double>(i) / static_cast<double>(ranks.size()));
        ranks[i] = summariseRank(Interpretation(std::make_shared<const Trace>(extractRank(whole, i, {progress.stop})),
                                                assumptions, {progress.stop}),
                                 {progress.stop}, question);
        ranks[i].notes.clear(); // The whole file's say the same.
    }
    dropUnsharedEdges(ranks);
    JobAnalysis job = analyseJob(std::move(ranks));
    job.source = whole.source;
    std::ranges::copy(whole.notes, std::back_inserter(job.notes));
    return job;
}

TraceDiff diffJobs(const Path& before, const Path& after, const Assumptions& assumptions, const Progress& progress,
                   ColumnCache* cache) {
    std::vector<std::string> names, warnings;
    const auto paceSetterOf = [&](const Path& directory) {
        const JobAnalysis job = loadJob(directory, assumptions, progress, {}, cache);
        const RankSummary& rank = *std::ranges::min_element(job.ranks, {}, &RankSummary::waitsNs);
        if (!job.obstacle.empty())
            warnings.push_back(fmt::format("{}: {}, so waiting in collectives counts as busy time.", directory.string(),
                                           job.obstacle));
        names.push_back(Path(rank.path).filename());
        DiffSide side{interpretWithCache(cache, loadTrace(rank.path, progress, cache), assumptions, progress)};
        for (const RankSummary::Call& call : rank.calls) side.waitsNs[call.work] = call.waitNs;
        return side;
    };
    const DiffSide first = paceSetterOf(before);
    TraceDiff diff = diffSides(first, paceSetterOf(after), progress);
    diff.sentences.push_back(
        fmt::format("These are the ranks that wait least, and so set each job's pace: {} before, and {} after.",
                    names[0], names[1]));
    std::ranges::move(warnings, std::back_inserter(diff.warnings));
    return diff;
}

} // namespace ks
