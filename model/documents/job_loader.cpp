#include "model/documents/job_loader.h"

#include "model/core/parallel.h"
#include "model/core/text.h"
#include "model/io/loading.h"

#include <algorithm>
#include <atomic>
#include <fmt/core.h>

namespace ks {

JobAnalysis loadJob(const Path& directory, Assumptions assumptions, const Progress& progress,
                    const JobQuestion& question) {
    const std::vector<Path> paths = tracesIn(directory);
    if (!assumptions.categories) assumptions.categories = std::make_shared<const CategoryRules>(CategoryRules::load());
    std::vector<std::optional<RankSummary>> loaded(paths.size());
    std::vector<std::string> failures(paths.size());
    std::atomic<std::size_t> next = 0, done = 0;
    // One load already parses on every core; a few together fill the gaps in its serial parts, and bound the memory.
    parallelFor(std::clamp(coreCount() / 2, 2U, 8U), [&](std::size_t) {
        for (std::size_t i = next++; i < paths.size(); i = next++) {
            try {
                loaded[i] =
                    summariseRank(Interpretation(loadTrace(paths[i], {progress.stop}), assumptions, {progress.stop}),
                                  {progress.stop}, question);
            } catch (const Error& error) {
                failures[i] = error.what();
            }
            progress.report(static_cast<double>(++done) / static_cast<double>(paths.size()));
        }
    });
    std::vector<RankSummary> ranks;
    for (auto& rank : loaded) {
        if (rank) ranks.push_back(std::move(*rank));
    }
    std::erase(failures, "");
    if (ranks.empty())
        throw Error("{}: this directory has no trace that can be read{}", directory.string(),
                    failures.empty() ? "; expected one .json or .json.gz for each rank" : ". " + failures.front());
    JobAnalysis job = analyseJob(std::move(ranks));
    job.source = directory;
    for (const std::string& failure : failures) job.notes.push_back({"unreadable_file", "Left out: " + failure});
    return job;
}

TraceDiff diffJobs(const Path& before, const Path& after, const Assumptions& assumptions, const Progress& progress) {
    std::vector<std::string> names, warnings;
    const auto paceSetterOf = [&](const Path& directory) {
        const JobAnalysis job = loadJob(directory, assumptions, progress);
        const RankSummary& rank = *std::ranges::min_element(job.ranks, {}, &RankSummary::waitsNs);
        if (!job.obstacle.empty())
            warnings.push_back(fmt::format("{}: {}, so waiting in collectives counts as busy time.", directory.string(),
                                           job.obstacle));
        names.push_back(Path(rank.path).filename());
        DiffSide side{Interpretation(loadTrace(rank.path, progress), assumptions, progress)};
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
