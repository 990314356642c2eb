#include "model/analysis/ranks/ranks.h"

#include "model/analysis/ranks/meetings.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"

#include <algorithm>
#include <map>
#include <set>

namespace ks {
namespace {

/// A straggler keeps the others waiting for this share of a step, and for most of all the waiting.
constexpr double kLeastWaitingShare = 0.03, kLeastBlameShare = 2.0 / 3;
/// Nearer than this, two figures would read as the same one twice.
constexpr double kNearlyAll = 0.95;

/// Waiting under compute costs nothing. What costs is the wait that lies under none, or else the exposed
/// communication that the straggler itself is spared, since a late collective also holds up the next.
double exposedWaitNs(const JobAnalysis& job, const RankSummary& straggler) {
    double excessNs = 0;
    for (const RankSummary& rank : job.ranks) excessNs += rank.mean.communicationNs - straggler.mean.communicationNs;
    return std::min(std::max(straggler.exposedDelayNs, excessNs / static_cast<double>(job.ranks.size() - 1)),
                    straggler.delaysOthersNs.value_or(0));
}

void nameStraggler(JobAnalysis& job) {
    std::map<int, std::vector<const Delay*>> byRank;
    double allNs = 0;
    for (const Delay& delay : job.delays) {
        byRank[delay.rank].push_back(&delay);
        allNs += delay.allDelaysNs;
    }
    const auto totalOf = [](const auto& entry) {
        double ns = 0;
        for (const Delay* delay : entry.second) ns += delay->delayNs;
        return ns;
    };
    job.verdict = "No one rank holds the others up.";
    if (byRank.empty()) return;
    const auto& most = *std::ranges::max_element(byRank, {}, totalOf);
    const RankSummary& worst = *std::ranges::find(job.ranks, most.first, &RankSummary::rank);
    const auto steps = static_cast<double>(worst.judgedSteps());
    if (allNs < kLeastWaitingShare * worst.mean.wallNs * steps) return;
    const Delay& example = **std::ranges::max_element(most.second, {}, &Delay::delayNs);
    if (totalOf(most) < kLeastBlameShare * allNs || (most.second.size() == 1 && steps > 2)) {
        job.verdict = fmt::format("No one rank holds the others up, but in {} of {} some do, for {} in all.",
                                  job.delays.size(), counted(worst.judgedSteps(), "step"), formatTime(allNs));
        job.findings.push_back(
            {"uneven_ranks", job.verdict,
             fmt::format("In {}, rank {} is late: {}.", example.step, example.rank, example.reason),
             "The time goes to waiting, not to the transfer. Even out the ranks' data, or prefetch more of it.",
             std::min(allNs / steps, worst.mean.communicationNs)});
        return;
    }
    const double delayNs = worst.delaysOthersNs.value_or(0);
    job.straggler = worst.rank;
    const double lostNs = exposedWaitNs(job, worst);
    const std::string exposed = lostNs < kNearlyAll * delayNs ? ", and lose " + formatTime(lostNs) + " by that" : "";
    job.verdict = fmt::format("Rank {} is the straggler: the others wait {} a step for it{}.", *worst.rank,
                              formatTime(delayNs), exposed);
    job.findings.push_back(
        {"straggler", job.verdict,
         fmt::format("It holds the others up in {} of {}: {}.{}", most.second.size(),
                     counted(worst.judgedSteps(), "step"), example.reason,
                     exposed.empty() ? "" : " Other work hides the rest of the wait."),
         example.cause == Limit::Host
             ? "Look at that rank's input and its machine: a slow disk, too few loader workers, or a busy processor."
             : fmt::format("Diff rank {} against another. With the same work, check its GPU's clocks and temperature; "
                           "with more, balance the data.",
                           *worst.rank),
         lostNs});
}

/// Those of a typical rank: the straggler's own would hide the wait, and the wait is already counted once.
void adoptFindings(JobAnalysis& job) {
    const RankSummary& typical = *std::ranges::find_if(
        job.ranks, [&](const RankSummary& rank) { return !job.straggler || rank.rank != job.straggler; });
    const double waitNs = job.findings.empty() ? 0 : job.findings.front().recoverableNs;

    for (Finding finding : typical.diagnosis.findings) {
        if (finding.kind == "exposed_communication") {
            finding.recoverableNs -= waitNs;
            if (typical.waitsNs) finding.action = "Overlap it with compute, or send fewer bytes.";
        }
        if (typical.rank) finding.evidence = fmt::format("On rank {}: {}", *typical.rank, finding.evidence);
        job.findings.push_back(std::move(finding));
    }
    const double judgedNs = typical.phases.empty() ? 0 : typical.phases.front().judgement.split.wallNs;
    job.findings = rankFindings(std::move(job.findings), judgedNs, std::max(judgedNs, typical.mean.wallNs));
    for (Finding& finding : job.findings) {
        if (!finding.change.empty()) finding.stepSavingNs = jobSavingNs(job, finding.kind);
        if (finding.stepSavingNs) finding.stepSavingNs = std::min(*finding.stepSavingNs, finding.recoverableNs);
    }
}

} // namespace

std::size_t RankSummary::judgedSteps() const {
    const auto counts = [](const StepDetails& step) { return step.isJudged && step.isShared; };
    return std::max<std::size_t>(1, std::ranges::count_if(details, counts));
}

JobAnalysis analyseJob(std::vector<RankSummary> ranks) {
    JobAnalysis job{.ranks = std::move(ranks)};
    std::ranges::stable_sort(job.ranks, {}, &RankSummary::rank);
    alignSteps(job);
    std::set<std::string> seen;
    for (const RankSummary& rank : job.ranks) {
        for (const StepSplit& step : rank.steps) {
            if (seen.insert(step.name).second) job.stepNames.push_back(step.name);
        }
        for (const Note& note : rank.notes)
            job.notes.push_back(
                {note.kind, Path(rank.path).filename().string() + ": " + note.message, note.count, note.first});
    }
    pairCalls(job);
    tabulateCollectives(job);
    if (job.obstacle.empty()) {
        findDelays(job);
        nameStraggler(job);
    } else {
        job.verdict = job.obstacle + ", so no straggler is named.";
        job.notes.insert(job.notes.begin(), {"ranks_not_paired", job.verdict});
    }
    adoptFindings(job);
    for (RankSummary& rank : job.ranks) rank.mended.clear();
    return job;
}

} // namespace ks
