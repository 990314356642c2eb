#include "model/analysis/diff/trace_diff.h"

#include "model/analysis/code/line_costs.h"
#include "model/analysis/kernels/kernel_details.h"
#include "model/analysis/ranks/ranks.h"
#include "model/core/statistics.h"
#include "model/core/system/files.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace ks {
namespace {

/// Between two recordings of one program, clocks and memory placement move a single kernel by up to several percent,
/// and no number of steps shows that. Their sum moves much less.
constexpr double kMostKernelDrift = 0.10, kLeastTotalChange = 0.02, kLeastChangeNs = 1000;
/// Assumed where there is only one step to go by.
constexpr double kBlindNoise = 0.10;

Verdict verdictOf(const Change& change, double leastNs) {
    const double size = std::abs(change.deltaNs());
    if (size <= leastNs) return Verdict::Same;
    if (size <= change.marginNs.value_or(kBlindNoise * change.beforeNs)) return Verdict::Unclear;
    return change.deltaNs() > 0 ? Verdict::Slower : Verdict::Faster;
}

/// Welch's interval.
Change changeBetween(const Moments& before, const Moments& after, double leastShare, double leastNs) {
    const double first = before.mean, firstVariance = before.variance / static_cast<double>(before.count),
                 secondVariance = after.variance / static_cast<double>(after.count);
    Change change{first, after.mean};
    if (before.count > 1 && after.count > 1) {
        const double variance = firstVariance + secondVariance;
        const double spread = std::pow(firstVariance, 2) / static_cast<double>(before.count - 1) +
                              std::pow(secondVariance, 2) / static_cast<double>(after.count - 1);
        change.marginNs = variance > 0 ? studentT(variance * variance / spread) * std::sqrt(variance) : 0;
    }
    change.verdict = verdictOf(change, std::max(leastShare * first, leastNs));
    return change;
}

Change totalChange(const std::vector<double>& before, const std::vector<double>& after) {
    return changeBetween(momentsOf(before, before.size()), momentsOf(after, after.size()), kLeastTotalChange, 0);
}

std::string signedTime(double ns) { return (ns < 0 ? "−" : "+") + formatTime(std::abs(ns)); }

std::string explain(const Piece& before, const Piece& after, Verdict verdict) {
    constexpr double kSameWork = 0.05; // Padding a size to a multiple of 64 changes the work by less.
    std::vector<std::string> parts;
    const bool byFlops = before.flops > 0 && after.flops > 0;
    const std::optional<double> first = byFlops ? before.flops : before.bytes,
                                second = byFlops ? after.flops : after.bytes;
    const bool moved = verdict == Verdict::Slower || verdict == Verdict::Faster;
    if (first > 0 && second > 0 && std::abs(*second / *first - 1) > kSameWork)
        parts.push_back(fmt::format("{} work: {:.2f}× the {}", *second > *first ? "more" : "less", *second / *first,
                                    byFlops ? "FLOPs" : "bytes"));
    else if (first > 0 && second > 0 && moved)
        parts.emplace_back(verdict == Verdict::Slower ? "the same work, more slowly" : "the same work, faster");
    if (moved && before.gbps() && after.gbps())
        parts.push_back(fmt::format("traffic {} → {}, at {} → {} GB/s", formatBytes(*before.trafficBytes()),
                                    formatBytes(*after.trafficBytes()), formatNumber(*before.gbps()),
                                    formatNumber(*after.gbps())));
    const auto note = [&](const char* what, const std::string& from, const std::string& to) {
        if (from != to && !from.empty() && !to.empty()) parts.push_back(fmt::format("{}{} → {}", what, from, to));
    };
    const std::vector<std::string_view> oldConfig = split(before.config, ','), newConfig = split(after.config, ',');
    for (std::size_t i = 0; i < oldConfig.size() && oldConfig.size() == newConfig.size(); ++i)
        note("", std::string(oldConfig[i]), std::string(newConfig[i]));
    if (oldConfig.size() != newConfig.size()) note("config ", before.config, after.config);
    note("count ", fmt::format("{:.3g}", before.count), fmt::format("{:.3g}", after.count));
    note("shapes ", before.shapes, after.shapes);
    note("grid ", formatExtents(before.geometry.grid), formatExtents(after.geometry.grid));
    if (before.geometry.registers >= 0 && after.geometry.registers >= 0)
        note("registers ", std::to_string(before.geometry.registers), std::to_string(after.geometry.registers));
    if (before.name != after.name) parts.push_back("was " + before.shortName);
    return joined(parts, "; ");
}

/// How far a kernel moves between these two recordings by itself, as the other kernels show it.
double kernelDriftOf(const TraceDiff& diff, const PiecePairs& pairs) {
    constexpr std::size_t kFewestControls = 5;
    constexpr double kUsualDrift = 0.05, kShortestNs = 10'000; // Shorter launches move by a tick of the clock.
    if (!diff.gpu.marginNs) return kMostKernelDrift;
    std::vector<double> changes;
    for (const auto& [left, right] : pairs) {
        if (!left || !right) continue;
        const Piece &before = diff.before->pieces[*left], &after = diff.after->pieces[*right];
        if (before.timeNs >= kShortestNs * before.count) changes.push_back(after.timeNs / before.timeNs - 1);
    }
    if (changes.size() < kFewestControls) return kUsualDrift;
    return std::clamp(std::abs(median(changes)) + 4 * robustDeviation(changes), kUsualDrift, kMostKernelDrift);
}

/// One kernel can carry a clear change of the whole, though it is a small share of that kernel.
bool carriesTotal(const Piece& before, const Piece& after, const Change& total) {
    const double deltaNs = after.timesNs.mean - before.timesNs.mean;
    return total.verdict == (deltaNs > 0 ? Verdict::Slower : Verdict::Faster) &&
           std::abs(deltaNs) > kLeastTotalChange * total.beforeNs;
}

PieceChange comparePieces(const Piece* before, const Piece* after, const Change& total, double drift) {
    if (before == nullptr) return {{0, after->timeNs, {}, Verdict::Added}, nullptr, after};
    if (after == nullptr) return {{before->timeNs, 0, {}, Verdict::Removed}, before};
    PieceChange change{changeBetween(before->timesNs, after->timesNs, carriesTotal(*before, *after, total) ? 0 : drift,
                                     kLeastChangeNs * std::max(1.0, before->count / 4)),
                       before, after};
    change.explanation = explain(*before, *after, change.verdict);
    return change;
}

/// The typical steps give the margin, with the host's drift and what one more interruption would add.
void compareWallTimes(TraceDiff& diff) {
    const StepProfile &before = *diff.before, &after = *diff.after;
    const Change typical = totalChange(before.wallNs, after.wallNs);
    const double hostNs = std::min(before.mean.idleTotalNs(), after.mean.idleTotalNs());
    const double pausedNs =
        std::min(before.interruptionsNs - before.unjudgedNs, after.interruptionsNs - after.unjudgedNs);
    const double marginNs = typical.marginNs.value_or(kBlindNoise * typical.beforeNs) +
                            2 * kHostDrift * (hostNs + std::max(0.0, pausedNs)) +
                            std::max(before.interruptionMarginNs, after.interruptionMarginNs);
    const auto changeOf = [&](double beforeNs, double afterNs) {
        Change change{.beforeNs = beforeNs, .afterNs = afterNs, .marginNs = marginNs};
        change.verdict = verdictOf(change, kLeastTotalChange * beforeNs);
        return change;
    };
    diff.wall = changeOf(typical.beforeNs + before.interruptionsNs, typical.afterNs + after.interruptionsNs);
    diff.judgedWall = changeOf(diff.wall.beforeNs - before.unjudgedNs, diff.wall.afterNs - after.unjudgedNs);
    if (diff.wall.verdict == diff.judgedWall.verdict) return;
    diff.wall.verdict = Verdict::Unclear;
    diff.warnings.push_back(fmt::format(
        "Interruptions that do not recur add {} a step before and {} after. Without them, wall time goes from {} to "
        "{}: {}.",
        formatTime(std::max(0.0, before.unjudgedNs)), formatTime(std::max(0.0, after.unjudgedNs)),
        formatTime(diff.judgedWall.beforeNs), formatTime(diff.judgedWall.afterNs), nameOf(diff.judgedWall.verdict)));
}

/// Wall time is compute, copies, exposed communication and idle. Kernels' durations add up to more than the first two
/// where streams overlap, and to less or more where work runs on into the next step; each difference is a term too.
std::vector<TraceDiff::Term> waterfallOf(const TraceDiff& diff) {
    std::vector<TraceDiff::Term> terms{{"slower", "Slower kernels"},
                                       {"faster", "Faster kernels"},
                                       {"added", "Added kernels"},
                                       {"removed", "Removed kernels"},
                                       {"unchanged", "Other kernels"}};
    double kernelsNs = 0;
    for (const PieceChange& change : diff.pieces) {
        if (change.either().category.name == "communication") continue;
        const auto term = std::ranges::find(terms, nameOf(change.verdict), &TraceDiff::Term::key);
        (term != terms.end() ? *term : terms.back()).deltaNs += change.deltaNs();
        kernelsNs += change.deltaNs();
    }
    const double workingNs = diff.after->workingNs - diff.before->workingNs;
    const TimeSplit &before = diff.before->mean, &after = diff.after->mean;
    terms.push_back({"overlap", "Overlap", workingNs - kernelsNs});
    terms.push_back({"communication", "Exposed communication", after.communicationNs - before.communicationNs});
    terms.push_back({"idle", "Idle", after.idleTotalNs() - before.idleTotalNs()});
    terms.push_back({"interruptions", "Interruptions", diff.after->interruptionsNs - diff.before->interruptionsNs});
    terms.push_back({"other_steps", "Work of other steps",
                     after.computeNs + after.copyNs - before.computeNs - before.copyNs - workingNs});
    return terms;
}

std::string describeIdle(const TraceDiff& diff) {
    const double deltaNs = diff.after->mean.idleTotalNs() - diff.before->mean.idleTotalNs();
    std::map<std::string, double> byRange;
    for (const auto& [profile, sign] : {std::pair{diff.before.get(), -1.0}, {diff.after.get(), 1.0}}) {
        for (const IdleOwner& owner : profile->idleOwners) {
            if (owner.isRange) byRange[owner.name] += sign * owner.nsPerStep;
        }
    }
    const auto largest =
        std::ranges::max_element(byRange, {}, [&](const auto& entry) { return entry.second * deltaNs; });
    if (largest != byRange.end() && largest->second / deltaNs > 0.25 &&
        std::abs(largest->second) > 0.05 * diff.wall.beforeNs)
        return fmt::format("Idle time: {}, with {} in `{}`.", signedTime(deltaNs), signedTime(largest->second),
                           elided(largest->first, 70));
    if (std::abs(deltaNs) < 0.01 * diff.wall.beforeNs) return fmt::format("Idle time: {}.", signedTime(deltaNs));
    return fmt::format("Idle time: {}. That is the host's, whose speed varies from one recording to the next.",
                       signedTime(deltaNs));
}

/// Empty where they change the step by little.
std::string describeInterruptions(const TraceDiff& diff) {
    const double deltaNs = diff.after->interruptionsNs - diff.before->interruptionsNs;
    if (std::abs(deltaNs) <= kLeastTotalChange * diff.wall.beforeNs) return {};
    const StepProfile& larger = deltaNs > 0 ? *diff.after : *diff.before;
    return fmt::format("Interruptions: {}. The trace {} has {}.", signedTime(deltaNs), deltaNs > 0 ? "after" : "before",
                       larger.largestInterruption);
}

/// Missing kernels make a side look faster by an amount that nothing shows.
void doubtLostKernels(TraceDiff& diff) {
    const std::size_t earlierWarnings = diff.warnings.size();
    for (const StepProfile* side : {diff.before.get(), diff.after.get()}) {
        const std::string name = Path(side->source).filename();
        if (side->lostAndLeftOut > 0)
            diff.warnings.push_back(fmt::format("{} lost the kernels of {}; the steps that have those were left out.",
                                                name, counted(side->lostAndLeftOut, "launch")));
        if (side->lostPerStep > 0)
            diff.warnings.push_back(fmt::format(
                "Every step of {} lost kernels, {:.3g} on average, so its time is too low.", name, side->lostPerStep));
        if (side->droppedRecords)
            diff.warnings.push_back(fmt::format("The recorder of {} dropped records, so its time is too low.", name));
    }
    if (diff.warnings.size() == earlierWarnings) return;
    const auto isTooLow = [](const StepProfile& side, const StepProfile& other) {
        return side.droppedRecords || side.lostPerStep > other.lostPerStep;
    };
    const bool mayHideSlowdown = isTooLow(*diff.after, *diff.before);
    if (mayHideSlowdown) diff.doubt = diff.warnings.back();
    const Verdict verdict = diff.gpu.verdict;
    if (verdict == Verdict::Same || (verdict == Verdict::Faster && mayHideSlowdown) ||
        (verdict == Verdict::Slower && isTooLow(*diff.before, *diff.after)))
        diff.gpu.verdict = Verdict::Unclear;
}

/// A collective ends on two ranks of one job together, so the longer one waited for the difference.
void findWaitsOfSiblings(DiffSide& first, DiffSide& second) {
    const auto collectivesOf = [](const Interpretation& meaning) {
        // Only the profiler's markers are sure to be the same on both ranks.
        const bool hasMarkers = meaning.loop().source == StepSource::Markers;
        std::map<std::string, std::vector<std::pair<GpuIndex, double>>> byStep;
        const CategoryId communication = meaning.categoryNamed("communication");
        for (const GpuEvent& gpu : meaning.trace().gpuEvents) {
            if (meaning.categoryIdOf(gpu) == communication && (!hasMarkers || meaning.stepOf(gpu) != kOutsideSteps))
                byStep[(hasMarkers ? meaning.steps()[meaning.stepOf(gpu)].name : "") +
                       meaning.workOf(gpu).collective.value_or(Collective()).name]
                    .emplace_back(meaning.trace().indexOf(gpu), meaning.trace().events.durationNs[gpu.event]);
        }
        return byStep;
    };
    auto theirs = collectivesOf(second.meaning);
    for (const auto& [step, ours] : collectivesOf(first.meaning)) {
        for (std::size_t i = 0; i < ours.size() && ours.size() == theirs[step].size(); ++i) {
            const double transferNs = std::min(ours[i].second, theirs[step][i].second);
            first.waitsNs[ours[i].first] = ours[i].second - transferNs;
            second.waitsNs[theirs[step][i].first] = theirs[step][i].second - transferNs;
        }
    }
}

/// A rank that computes for longer waits less, and is then as busy as before.
void doubtHiddenWaiting(TraceDiff& diff) {
    const Change working = totalChange(diff.before->workingByStepNs, diff.after->workingByStepNs);
    if (diff.gpu.verdict != Verdict::Same || (working.verdict != Verdict::Slower && working.verdict != Verdict::Faster))
        return;
    diff.gpu.verdict = Verdict::Unclear;
    diff.warnings.push_back(fmt::format("Without its collectives, whose time includes waiting for other ranks, the "
                                        "GPU's work is {:.0f}% {}. Compare the directories of all ranks.",
                                        std::abs(working.percent().value_or(0)), nameOf(working.verdict)));
    if (working.verdict == Verdict::Slower) diff.doubt = diff.warnings.back();
}

/// A server's main phase may differ from one recording to the next.
Interpretation inPhaseOf(const Interpretation& before, const Interpretation& after, const Progress& progress) {
    if (after.mainPhase() == before.mainPhase() || std::ranges::count(after.loop().phases, before.mainPhase()) == 0)
        return after;
    Assumptions assumptions = after.assumptions();
    assumptions.steps.mainPhase = before.mainPhase();
    return after.with(std::move(assumptions), progress);
}

} // namespace

std::string describeChange(const char* what, const Change& change) {
    return fmt::format("{} for each step: {} → {} ({:+.1f}%{}), {}.", what, formatTime(change.beforeNs),
                       formatTime(change.afterNs), change.percent().value_or(0),
                       change.marginNs && change.beforeNs > 0
                           ? fmt::format(" ± {:.1f}%", std::max(0.1, 100 * *change.marginNs / change.beforeNs))
                           : "",
                       nameOf(change.verdict));
}

bool Change::exceeds(double limit) const {
    return percent() > limit && deltaNs() > marginNs.value_or(kBlindNoise * beforeNs);
}

Verdict TraceDiff::verdict() const {
    for (const Verdict clear : {Verdict::Slower, Verdict::Faster}) {
        if (gpu.verdict == clear || (judgedWall.verdict == clear && (clear == Verdict::Slower || doubt.empty())))
            return clear;
    }
    // The host's noise leaves the GPU's verdict standing, but a large pause that may or may not recur does not.
    const bool hasLonePause = std::abs(after->unjudgedNs - before->unjudgedNs) > kBlindNoise * wall.beforeNs;
    return hasLonePause ? Verdict::Unclear : gpu.verdict;
}

TraceDiff diffTraces(const Interpretation& before, const Interpretation& after, const Progress& progress) {
    DiffSide first{before}, second{after};
    const auto firstRank = rankOf(before.trace()), secondRank = rankOf(after.trace());
    if (firstRank && secondRank && firstRank != secondRank) findWaitsOfSiblings(first, second);
    return diffSides(first, second, progress);
}

TraceDiff diffSides(const DiffSide& first, const DiffSide& second, const Progress& progress) {
    const Interpretation& before = first.meaning;
    const Interpretation after = inPhaseOf(before, second.meaning, progress);
    const auto profileOf = [&](const Interpretation& meaning, const CollectiveWaits& waitsNs) {
        if (meaning.trace().hasRoundedTimes)
            throw Error("{}: its start times were rounded, so its busy time is unknown and cannot be compared",
                        meaning.trace().source);
        auto profile = std::make_shared<const StepProfile>(profileSteps(meaning, waitsNs, progress));
        if (profile->pieces.empty())
            throw Error("{}: has no GPU work in any step, so there is nothing to compare", meaning.trace().source);
        return profile;
    };
    TraceDiff diff{profileOf(before, first.waitsNs), profileOf(after, second.waitsNs)};
    diff.gpu = totalChange(diff.before->busyNs, diff.after->busyNs);
    compareWallTimes(diff);

    const PiecePairs pairs = matchPieces(diff.before->pieces, diff.after->pieces, progress);
    const double drift = kernelDriftOf(diff, pairs);
    for (const auto& [left, right] : pairs)
        diff.pieces.push_back(comparePieces(left ? &diff.before->pieces[*left] : nullptr,
                                            right ? &diff.after->pieces[*right] : nullptr, diff.gpu, drift));
    std::ranges::stable_sort(diff.pieces, std::greater(), [](const PieceChange& change) {
        return std::pair(change.verdict != Verdict::Same, std::abs(change.deltaNs()));
    });
    diff.waterfall = waterfallOf(diff);
    doubtLostKernels(diff);
    if (first.waitsNs.empty()) doubtHiddenWaiting(diff);
    diff.sentences = {describeChange("GPU busy time", diff.gpu), describeChange("Wall time", diff.wall),
                      describeIdle(diff)};
    if (std::string sentence = describeInterruptions(diff); !sentence.empty())
        diff.sentences.push_back(std::move(sentence));
    if (std::string sentence = describeLineChange(before, after, progress); !sentence.empty())
        diff.sentences.push_back(std::move(sentence));
    // The time that decides the verdict leads.
    if (diff.gpu.verdict != diff.verdict() && diff.wall.verdict == diff.verdict())
        std::swap(diff.sentences[0], diff.sentences[1]);
    if (diff.before->waitingNs + diff.after->waitingNs > 0)
        diff.sentences.push_back(
            fmt::format("Waiting in collectives for later ranks: {} → {}. That is not counted as busy time.",
                        formatTime(diff.before->waitingNs), formatTime(diff.after->waitingNs)));
    if (diff.before->device != diff.after->device)
        diff.warnings.push_back(
            fmt::format("The traces are from different devices ({} and {}).", diff.before->device, diff.after->device));
    if (before.hasSteps() != after.hasSteps())
        diff.warnings.emplace_back("Only one trace has a loop; all of the other counts as one step.");
    if (!diff.gpu.marginNs)
        diff.warnings.emplace_back("With a single step, noise cannot be measured; changes under 10% are not trusted.");
    return diff;
}

} // namespace ks
