// The causes that lie in what a kernel computes, and in how its threads keep together.

#include "model/analysis/inside/cause_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace ks {
namespace {

/// Where a kernel is bound by issuing, waits for memory hide behind that, so its instructions count and not its
/// samples.
double costOf(const CauseEvidence& evidence, const Blame::Weight& chosen) {
    const Blame& blame = evidence.blame;
    return std::max(evidence.barrierFactor *
                        blame.sum([&](const Blame::Site& site) { return chosen(site) * site.work; }),
                    blame.issueRate * blame.sum([&](const Blame::Site& site) { return chosen(site) * site.runs; }));
}

/// All the work of the lines that have such an instruction; or of just those instructions, where there are no lines.
KernelCause causeOnLinesWith(const CauseEvidence& evidence, const std::function<bool(const Blame::Site&)>& marks) {
    std::set<KernelPlace> lines;
    for (const Blame::Site& site : evidence.blame.sites) {
        if (marks(site) && site.place.line > 0) lines.insert(site.place);
    }
    const auto chosen = [&](const Blame::Site& site) { return marks(site) || lines.contains(site.place) ? 1.0 : 0.0; };
    return {.place = evidence.blame.heaviestLine([&](const Blame::Site& site) { return chosen(site) * site.work; }),
            .share = costOf(evidence, chosen)};
}

} // namespace

/// A kernel that converts nothing holds its data in doubles, and means to.
std::optional<KernelCause> findDoublePrecision(const CauseEvidence& evidence) {
    constexpr double kLeastRuns = 0.05;
    const Blame& blame = evidence.blame;
    if (blame.sum([](const Blame::Site& site) { return site.is(Operation::DoubleConversion) ? site.runs : 0; }) == 0 ||
        blame.sum([](const Blame::Site& site) { return site.isInDoubles() ? site.runs : 0; }) < kLeastRuns)
        return std::nullopt;
    KernelCause cause =
        causeOnLinesWith(evidence, [](const Blame::Site& site) { return site.isInDoubles() && site.runs > 0; });
    cause.kind = CauseKind::Fp64;
    cause.fault = "converts to double precision, and computes in that";
    cause.remedy = kRemedyForDoubles;
    return cause;
}

/// A GPU has no divider. An exact quotient of floats is checked, one of integers goes through a float's reciprocal, and
/// the rest are subroutines. A bare reciprocal is fast.
std::optional<KernelCause> findDivision(const CauseEvidence& evidence) {
    std::set<KernelPlace> truncating;
    for (const Blame::Site& site : evidence.blame.sites) {
        if (site.instruction.mnemonic == "F2I" && site.place.line > 0) truncating.insert(site.place);
    }
    KernelCause cause = causeOnLinesWith(evidence, [&](const Blame::Site& site) {
        const bool isRoutine =
            site.routine.starts_with("__cuda_") &&
            (site.routine.find("_div_") != std::string::npos || site.routine.find("_rem_") != std::string::npos);
        return (isRoutine && site.runs > 0) || site.instruction.mnemonic == "FCHK" ||
               (site.is(Operation::Reciprocal) && truncating.contains(site.place));
    });
    cause.kind = CauseKind::Division;
    cause.fault = "divides, which takes a GPU tens of instructions";
    cause.remedy = "Multiply by a reciprocal that is made once; for integers, divide by a constant, and in 32 bits.";
    return cause;
}

std::optional<KernelCause> findDivergence(const CauseEvidence& evidence) {
    constexpr double kMostActiveShare = 0.7;
    const Blame& blame = evidence.blame;
    const double lanes = std::clamp(evidence.launch.threads, 1, 32);
    const auto idle = [&](const Blame::Site& site) {
        return site.counts.warps > 0 ? std::max(0.0, 1 - site.counts.threads / site.counts.warps / lanes) : 0;
    };
    const double active = 1 - blame.sum([&](const Blame::Site& site) { return site.runs * idle(site); });
    const bool hasThreads = blame.sum([](const Blame::Site& site) { return site.counts.threads; }) > 0;
    if (!hasThreads || active > kMostActiveShare || evidence.isPipelined) return std::nullopt;
    KernelPlace place = blame.heaviestLine([](const Blame::Site& site) { return site.counts.divergences; });
    if (place.line == 0) place = blame.heaviestLine([&](const Blame::Site& site) { return site.runs * idle(site); });
    return KernelCause{CauseKind::Divergence, place, costOf(evidence, idle),
                       fmt::format("splits its warps, so that only {:.0f} of their {:.0f} threads work at a time",
                                   active * lanes, lanes),
                       "Give a warp's threads the same branch and as many passes: sort or group the work."};
}

std::optional<KernelCause> findBarrier(const CauseEvidence& evidence) {
    constexpr double kLeastShare = 0.35, kBusyIssueRate = 0.5;
    const Blame& blame = evidence.blame;
    const double share = blame.sum(&Blame::Site::barrier);
    if (evidence.isPipelined || share < kLeastShare || blame.issueRate >= kBusyIssueRate) return std::nullopt;
    const KernelPlace place = blame.heaviestLine(&Blame::Site::barrier);
    const KernelPlace busiest = blame.heaviestLine([](const Blame::Site& site) { return site.work + site.memory; });
    return KernelCause{CauseKind::Barrier, place, share * (1 - blame.issueRate),
                       busiest.line > 0 && busiest != place
                           ? fmt::format("keeps most warps at a barrier while a few work on `{}`", busiest.text())
                           : "keeps most warps at a barrier while a few work",
                       "Spread that work over all of the block's threads, or synchronise less often."};
}

} // namespace ks
