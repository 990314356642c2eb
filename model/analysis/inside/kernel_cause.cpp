#include "model/analysis/inside/kernel_cause.h"

#include "model/analysis/inside/cause_rules.h"
#include "model/core/text/text.h"
#include "model/kernel/occupancy.h"
#include "model/trace/short_name.h"

#include <fmt/core.h>

#include <algorithm>

namespace ks {
namespace {

/// Tuned kernels reach 70 to 90% of a data sheet's bandwidth, and 60 to 80% of its arithmetic.
constexpr double kNearRoofShare = 0.7, kNearComputeShare = 0.6, kAttainableShare = 0.85;
/// What a cause hides shows only once it is mended.
constexpr double kMostGain = 0.9;
constexpr double kFewestSamples = 300;

constexpr CauseRule kCauseRules[] = {findUncoalescedAccess, findBankConflicts, findAtomics,    findLocalMemory,
                                     findDoublePrecision,   findDivision,      findDivergence, findBarrier};

KernelPlace firstLineOf(const Blame& blame) { return blame.sites.empty() ? KernelPlace() : blame.sites.front().place; }

std::optional<KernelCause> findTailWave(const CauseEvidence& evidence) {
    const LaunchFacts& launch = evidence.launch;
    const double share = idleShareOfTail(launch);
    if (share == 0) return std::nullopt;
    const std::string blocks = counted(launch.blocks, "block");
    return KernelCause{
        CauseKind::TailWave, firstLineOf(evidence.blame), share,
        launch.blocks < launch.multiprocessors
            ? fmt::format("has only {} for {} multiprocessors", blocks, launch.multiprocessors)
            : fmt::format("has {}, so that its last wave fills only {} of {} multiprocessors", blocks,
                          launch.blocks % launch.multiprocessors, launch.multiprocessors),
        fmt::format("Cut the work into more, smaller blocks, or into a multiple of {}.", launch.multiprocessors)};
}

/// `explained` is the share of the largest other cause. More warps do not help where a queue is full.
std::optional<KernelCause> findLowOccupancy(const CauseEvidence& evidence, double explained) {
    constexpr double kLowPercent = 34, kBusyIssueRate = 0.6;
    const std::optional<Occupancy> occupancy = occupancyOf(evidence.launch);
    if (!occupancy || evidence.isPipelined) return std::nullopt;
    const bool lacksBlocks = occupancy->waves > 0 && occupancy->waves < 1;
    const double percent = occupancy->percent * (lacksBlocks ? std::max(occupancy->waves, 1.0 / occupancy->blocks) : 1);
    const double threadsPercent = percent * std::min(32, evidence.launch.threads) / 32;
    if (threadsPercent > kLowPercent) return std::nullopt;
    const double used = std::max({evidence.blame.issueRate / kBusyIssueRate * threadsPercent / percent,
                                  evidence.askedShare.value_or(0) / kNearRoofShare, threadsPercent / 100});
    const bool isOfGrid = lacksBlocks && occupancy->percent > kLowPercent;
    return KernelCause{
        CauseKind::Occupancy, firstLineOf(evidence.blame), (1 - std::min(1.0, used)) * (1 - explained),
        fmt::format("has too few threads at work to hide its waits: {:.0f}% of what would fit, limited by {}",
                    threadsPercent, isOfGrid ? "its grid" : occupancy->limitName()),
        isOfGrid || occupancy->remedy.empty() ? "Give each thread less of the work, and launch more of them."
                                              : occupancy->remedy};
}

std::vector<KernelCause> causesFromSamples(const CauseEvidence& evidence) {
    std::vector<KernelCause> causes;
    double explained = 0;
    const auto add = [&](std::optional<KernelCause> cause) {
        if (!cause || !isLarge(cause)) return;
        explained = std::max(explained, std::min(1.0, cause->share.value_or(0)));
        causes.push_back(std::move(*cause));
    };
    for (const CauseRule rule : kCauseRules) add(rule(evidence));
    if (!isLarge(findTailWave(evidence)) || evidence.launch.blocks > evidence.launch.multiprocessors)
        add(findLowOccupancy(evidence, explained));
    add(findTailWave(evidence));
    if (causes.empty()) add(findLatency(evidence));
    return causes;
}

/// That an instruction is there does not show what it costs.
std::vector<KernelCause> causesFromBinary(const CauseEvidence& evidence) {
    std::vector<KernelCause> causes;
    if (const auto tail = findTailWave(evidence); tail && isLarge(tail)) causes.push_back(*tail);
    const auto addIfItHas = [&](Operation operation, CauseKind kind, const char* fault, const char* remedy) {
        const auto marks = [&](const Blame::Site& site) { return site.is(operation) && site.routine.empty() ? 1 : 0; };
        if (evidence.blame.sum(marks) > 0)
            causes.push_back({kind, evidence.blame.heaviestLine(marks), std::nullopt, fault, remedy});
    };
    addIfItHas(Operation::Local, CauseKind::LocalMemory,
               "uses local memory, which holds spilled registers and arrays indexed at run time",
               kRemedyForLocalMemory);
    addIfItHas(Operation::DoubleConversion, CauseKind::Fp64, "converts to double precision", kRemedyForDoubles);
    return causes;
}

} // namespace

std::string KernelCause::sentenceAbout(const std::string& kernel) const {
    const std::string name = elided(shortName(kernel), 60);
    return place.line > 0 ? fmt::format("In {}, `{}` {}.", name, place.text(), fault)
                          : fmt::format("{} {}.", name, fault);
}

CauseEvidence::CauseEvidence(const KernelProfile& profile) : launch(profile.launch), blame(profile) {
    using Site = Blame::Site;
    isPipelined = std::ranges::any_of(
        blame.sites, [](const Site& site) { return site.is(Operation::Tensor) || site.is(Operation::AsyncCopy); });
    // Past half, the barrier is itself the cause: few warps have work.
    if (const double share = blame.sum(&Site::barrier); share < 0.5 && !isPipelined) barrierFactor = 1 / (1 - share);
    globalWaits = barrierFactor * blame.sum([](const Site& site) { return site.isGlobal() ? site.memory : 0; });
    if (launch.peakGbps <= 0 || launch.multiprocessors <= 0) return;
    constexpr double kSchedulers = 4, kWarpThreads = 32, kSectorBytes = 32, kUsualGigahertz = 1.7;
    const double bytes = blame.sum([&](const Site& site) {
        if (!site.is(Operation::GlobalLoad) && !site.is(Operation::GlobalStore)) return 0.0;
        return site.runs * (site.counts.sectors > 0
                                ? site.counts.idealSectors * kSectorBytes / std::max(1.0, site.counts.warps)
                                : std::min<double>(kWarpThreads, launch.threads) * site.instruction.accessBytes);
    });
    askedShare = kSchedulers * blame.issueRate * bytes * launch.multiprocessors * kUsualGigahertz / launch.peakGbps;
}

std::optional<double> CauseEvidence::usedMemoryShare() const {
    // Traffic that is far over what the threads ask for is waste. That estimate is rough, so less is let pass.
    constexpr double kRoughness = 2;
    if (!launch.memoryPercent) return std::nullopt;
    const double measured = *launch.memoryPercent / 100;
    const bool isWaste =
        !isPipelined && blame.samples >= kFewestSamples && askedShare && kRoughness * *askedShare < measured;
    return isWaste ? askedShare : measured;
}

double CauseEvidence::roofShare() const {
    const double floats =
        blame.issueRate * blame.sum([](const Blame::Site& site) { return site.is(Operation::Float) ? site.runs : 0; });
    return std::max({usedMemoryShare().value_or(0),
                     std::max(launch.computePercent.value_or(0) / 100, floats) * kNearRoofShare / kNearComputeShare});
}

double CauseEvidence::cyclesFor(double share, const Blame::Weight& runs) const {
    const double issuing = blame.issuingShare * blame.sum(runs);
    return issuing > 0 ? share / issuing : 0;
}

bool isNearItsRoof(const LaunchFacts& launch) {
    return launch.memoryPercent >= 100 * kNearRoofShare || launch.computePercent >= 100 * kNearComputeShare;
}

std::vector<KernelCause> findKernelCauses(const KernelProfile& profile) {
    const CauseEvidence evidence(profile);
    // Divergent threads keep a pipe busy with work that need not be.
    const std::optional<KernelCause> divergence = findDivergence(evidence);
    const double roof = divergence ? evidence.usedMemoryShare().value_or(0) : evidence.roofShare();
    if (roof >= kNearRoofShare) return {};
    const bool hasSamples = evidence.blame.samples >= kFewestSamples && !evidence.blame.sites.empty();
    std::vector<KernelCause> causes = hasSamples ? causesFromSamples(evidence) : causesFromBinary(evidence);
    std::ranges::stable_sort(causes, std::greater(), &KernelCause::share);
    for (KernelCause& cause : causes) {
        if (cause.share) cause.share = std::min({*cause.share, kMostGain, 1 - roof / kAttainableShare});
    }
    return causes;
}

} // namespace ks
