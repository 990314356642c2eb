#include "model/analysis/ranks/ranks.h"

#include "model/core/text.h"
#include "model/core/units.h"

#include <algorithm>
#include <map>
#include <set>

namespace ks {
namespace {

/// A straggler keeps the others waiting for this share of a step, and for most of all the waiting.
constexpr double kLeastWaitingShare = 0.03, kLeastBlameShare = 2.0 / 3;
/// Nearer than this, two figures would read as the same one twice.
constexpr double kNearlyAll = 0.95;

bool isPointToPoint(const Collective& collective) {
    const std::string name = lowercase(collective.name);
    return name.starts_with("send") || name.starts_with("recv") || contains(name, "sendrecv");
}

/// NCCL's own convention: the rate on the slowest link, which can be held against the hardware's.
double busFactor(const Collective& collective) {
    const std::string name = lowercase(collective.name);
    const double others = static_cast<double>(collective.ranks - 1) / collective.ranks;
    if (contains(name, "allreduce") || contains(name, "all_reduce")) return 2 * others;
    return contains(name, "all") || contains(name, "scatter") || contains(name, "gather") ? others : 1;
}

class Pairing {
public:
    explicit Pairing(JobAnalysis& job) : m_job(job) {
        for (std::size_t rank = 0; rank < job.ranks.size(); ++rank) {
            std::map<std::pair<std::string, std::string>, std::size_t> counts;
            for (RankSummary::Call& call : job.ranks[rank].calls) {
                const std::string group = isPointToPoint(call.collective) ? "point to point" : call.collective.group;
                m_instances[{call.step, group, counts[{call.step, group}]++}].emplace_back(rank, &call);
            }
        }
    }

    /// Why no straggler can be named; empty if one can.
    std::string obstacle() const {
        const std::vector<RankSummary>& ranks = m_job.ranks;
        int expected = 0;
        for (const RankSummary& rank : ranks)
            expected = std::max({expected, rank.worldSize.value_or(0), rank.rank.value_or(-1) + 1});
        if (std::ranges::any_of(ranks, [](const RankSummary& rank) { return !rank.rank; }))
            return "Some traces do not say which rank they are";
        if (const auto twin = std::ranges::adjacent_find(ranks, {}, &RankSummary::rank); twin != ranks.end())
            return fmt::format("Several traces are of rank {}", *twin->rank);
        if (std::ssize(ranks) < expected) return fmt::format("Only {} of {} ranks are here", ranks.size(), expected);
        if (ranks.size() < 2) return "There is only one rank";
        std::size_t total = 0, unpaired = 0;
        for (const auto& [key, calls] : m_instances) {
            if (std::get<1>(key) == "point to point" || !inEveryRank(std::get<0>(key))) continue;
            ++total;
            unpaired += isWhole(calls) ? 0 : 1;
        }
        if (total == 0) return "The ranks share no step with collectives that can be paired";
        return unpaired > 0
                   ? fmt::format("{} of {} cannot be paired across the ranks", unpaired, counted(total, "collective"))
                   : "";
    }

    /// A collective ends on all ranks together. So the rank with the shortest one came last, and the others' excess is
    /// their wait for it. This needs no common clock.
    void measure(bool canPair) {
        std::map<std::tuple<std::string, double, int>, std::pair<CollectiveRow, double>>
            rows; // With the calls that were paired.
        for (const auto& [key, calls] : m_instances) {
            const Collective& collective = calls.front().second->collective;
            auto& [row, paired] = rows[{collective.name, collective.bytes.value_or(0), collective.ranks}];
            row.collective = collective;
            ++row.count;
            const auto members = static_cast<double>(calls.size());
            for (const auto& call : calls) row.meanNs += call.second->durationNs / members;
            if (!canPair || !isWhole(calls) || isPointToPoint(collective)) continue;
            const auto& [last, shortest] =
                *std::ranges::min_element(calls, {}, [](const auto& call) { return call.second->durationNs; });
            ++paired;
            Meeting& meeting = m_job.meetings.emplace_back();
            row.transferNs = row.transferNs.value_or(0) + shortest->durationNs;
            for (const auto& [rank, call] : calls) {
                const double waitNs = call->waitNs = call->durationNs - shortest->durationNs;
                meeting.emplace_back(rank, call - m_job.ranks[rank].calls.data());
                row.waitingNs = row.waitingNs.value_or(0) + waitNs / members;
                if (call->ownStep == kOutsideSteps || !m_job.ranks[rank].details[call->ownStep].isJudged) continue;
                addPerStep(rank, &RankSummary::waitsNs, waitNs);
                addPerStep(rank, &RankSummary::delaysOthersNs, 0);
                addPerStep(last, &RankSummary::delaysOthersNs, waitNs / (members - 1));
            }
        }
        for (auto& entry : rows) m_job.collectives.push_back(finished(entry.second.first, entry.second.second));
        std::ranges::stable_sort(m_job.collectives, std::greater(),
                                 [](const CollectiveRow& row) { return row.meanNs * static_cast<double>(row.count); });
    }

private:
    using Calls = std::vector<std::pair<std::size_t, RankSummary::Call*>>;

    bool inEveryRank(const std::string& step) const {
        const auto [entry, isNew] = m_inEveryRank.try_emplace(step);
        if (isNew)
            entry->second = std::ranges::all_of(m_job.ranks, [&](const RankSummary& rank) {
                return std::ranges::count(rank.summary.steps, step, &StepTotal::name) > 0;
            });
        return entry->second;
    }

    bool isWhole(const Calls& calls) const {
        const Collective& first = calls.front().second->collective;
        const bool sizesMayDiffer =
            contains(lowercase(first.name), "all_to_all") || contains(lowercase(first.name), "alltoall");
        return calls.size() > 1 && std::ssize(calls) == (first.ranks > 0 ? first.ranks : std::ssize(m_job.ranks)) &&
               std::ranges::all_of(calls, [&](const auto& call) {
                   return call.second->collective.name == first.name &&
                          (sizesMayDiffer || call.second->collective.bytes == first.bytes);
               });
    }

    void addPerStep(std::size_t index, std::optional<double> RankSummary::* member, double ns) {
        RankSummary& rank = m_job.ranks[index];
        rank.*member =
            (rank.*member).value_or(0) + ns / static_cast<double>(std::max<std::size_t>(1, rank.steps.size()));
    }

    static CollectiveRow finished(CollectiveRow row, double paired) {
        row.meanNs /= static_cast<double>(row.count);
        if (paired > 0)
            std::tie(row.transferNs, row.waitingNs) = std::pair(*row.transferNs / paired, *row.waitingNs / paired);
        if (row.collective.bytes && row.transferNs.value_or(row.meanNs) > 0)
            row.gbps = *row.collective.bytes / row.transferNs.value_or(row.meanNs);
        if (row.gbps && row.collective.ranks > 1) row.busGbps = *row.gbps * busFactor(row.collective);
        return row;
    }

    JobAnalysis& m_job;
    std::map<std::tuple<std::string, std::string, std::size_t>, Calls> m_instances; ///< By step, group and position.
    mutable std::map<std::string, bool> m_inEveryRank;
};

/// Waiting under compute costs nothing. What costs is the exposed communication that the straggler itself is spared.
double exposedWaitNs(const JobAnalysis& job, const RankSummary& straggler) {
    double excessNs = 0;
    for (const RankSummary& rank : job.ranks) excessNs += rank.mean.communicationNs - straggler.mean.communicationNs;
    return std::clamp(excessNs / static_cast<double>(job.ranks.size() - 1), 0.0, straggler.delaysOthersNs.value_or(0));
}

void nameStraggler(JobAnalysis& job) {
    std::map<int, std::vector<const Delay*>> byRank;
    double allNs = 0;
    for (const Delay& delay : job.delays) {
        byRank[delay.rank].push_back(&delay);
        allNs += delay.delayNs;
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
    const auto steps = static_cast<double>(std::max<std::size_t>(1, worst.steps.size()));
    if (allNs < kLeastWaitingShare * worst.mean.wallNs * steps) return;
    const Delay& example = **std::ranges::max_element(most.second, {}, &Delay::delayNs);
    if (totalOf(most) < kLeastBlameShare * allNs || (most.second.size() == 1 && steps > 2)) {
        job.verdict = fmt::format("No one rank holds the others up, but in {} of {} some rank does, for {} in all.",
                                  job.delays.size(), counted(worst.steps.size(), "step"), formatTime(allNs));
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
    const std::string exposed =
        lostNs < kNearlyAll * delayNs ? ", " + formatTime(lostNs) + " of it not under compute" : "";
    job.verdict = fmt::format("Rank {} is the straggler: the others wait {} a step for it{}.", *worst.rank,
                              formatTime(delayNs), exposed);
    job.findings.push_back(
        {"straggler", job.verdict,
         fmt::format("It reaches the collectives last in {} of {}: {}.", most.second.size(),
                     counted(worst.steps.size(), "step"), example.reason),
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
    job.findings = rankFindings(std::move(job.findings), typical.mean.wallNs);
    for (Finding& finding : job.findings) {
        if (!finding.change.empty()) finding.stepSavingNs = jobSavingNs(job, finding.kind);
    }
}

} // namespace

JobAnalysis analyseJob(std::vector<RankSummary> ranks) {
    JobAnalysis job{.ranks = std::move(ranks)};
    std::ranges::stable_sort(job.ranks, {}, &RankSummary::rank);
    std::set<std::string> seen;
    for (const RankSummary& rank : job.ranks) {
        for (const StepSplit& step : rank.steps) {
            if (seen.insert(step.name).second) job.stepNames.push_back(step.name);
        }
        for (const Note& note : rank.notes)
            job.notes.push_back(
                {note.kind, Path(rank.path).filename().string() + ": " + note.message, note.count, note.first});
    }
    Pairing pairing(job);
    const std::string& obstacle = job.obstacle = pairing.obstacle();
    pairing.measure(obstacle.empty());
    if (obstacle.empty()) {
        std::ranges::sort(job.meetings);
        findDelays(job);
        nameStraggler(job);
    } else {
        job.verdict = obstacle + ", so no straggler is named.";
        job.notes.insert(job.notes.begin(), {"ranks_not_paired", job.verdict});
    }
    adoptFindings(job);
    for (RankSummary& rank : job.ranks) rank.mended.clear();
    return job;
}

} // namespace ks
