// The causes that lie in how a kernel uses memory.

#include "model/analysis/inside/cause_rules.h"

#include <fmt/core.h>

#include <algorithm>

namespace ks {
namespace {

using Site = Blame::Site;

/// A kernel whose threads ask for more than this share of the memory's rate is not starved by how they ask.
constexpr double kStarvedShare = 0.4;

bool isPlainAccess(const Site& site) { return site.is(Operation::GlobalLoad) || site.is(Operation::GlobalStore); }
bool isStarved(const CauseEvidence& evidence) {
    return !evidence.isPipelined && evidence.globalWaits >= 0.4 && evidence.askedShare &&
           *evidence.askedShare < kStarvedShare;
}

Blame::Weight ofOnly(Operation operation, double Site::* part) {
    return [=](const Site& site) { return site.is(operation) ? site.*part : 0; };
}

/// Of the instructions that go to device memory, the share that are of this kind.
double shareOfGlobalRuns(const Blame& blame, Operation operation) {
    const double all = blame.sum([](const Site& site) { return site.isGlobal() ? site.runs : 0; });
    return all > 0 ? blame.sum(ofOnly(operation, &Site::runs)) / all : 0;
}

/// One slow access holds up all that share its queue, so the waits are divided by the load that each puts on it.
std::optional<KernelCause> countUncoalesced(const CauseEvidence& evidence) {
    constexpr double kLeastFactor = 1.5, kSectorBytes = 32, kWarpThreads = 32, kCostOfAtomic = 4;
    const auto excess = [](const Site& site) {
        const bool counts = site.isGlobal() && !site.is(Operation::GlobalAtomic);
        return counts && site.counts.sectors > kLeastFactor * site.counts.idealSectors
                   ? site.counts.sectors - site.counts.idealSectors
                   : 0;
    };
    const Blame& blame = evidence.blame;
    const double all = blame.sum([&](const Site& site) {
        return site.is(Operation::Local)
                   ? site.counts.warps * kWarpThreads * site.instruction.accessBytes / kSectorBytes
                   : site.counts.sectors * (site.is(Operation::GlobalAtomic) ? kCostOfAtomic : 1);
    });
    const double wasted = blame.sum(excess);
    if (wasted == 0 || all == 0) return std::nullopt;
    const double ideal = blame.sum([&](const Site& site) { return excess(site) > 0 ? site.counts.idealSectors : 0; });
    return KernelCause{CauseKind::Uncoalesced, blame.heaviestLine(excess), evidence.globalWaits * wasted / all,
                       fmt::format("has uncoalesced accesses, which move {:.2g} times the bytes that they use",
                                   std::min(32.0, 1 + wasted / std::max(1.0, ideal)))};
}

/// A load takes some 600 cycles. Warps wait far longer than that, for few bytes, only if each access is many requests.
std::optional<KernelCause> inferUncoalesced(const CauseEvidence& evidence) {
    constexpr double kLongCycles = 1300, kFullQueueShare = 0.15;
    const Blame& blame = evidence.blame;
    const auto waits = [](const Site& site) { return isPlainAccess(site) ? site.memory : 0; };
    const double cycles =
        evidence.cyclesFor(blame.sum(waits), [](const Site& site) { return isPlainAccess(site) ? site.runs : 0; });
    const double queued = blame.sum([](const Site& site) { return isPlainAccess(site) ? site.queued : 0; });
    if (!isStarved(evidence) || (cycles < kLongCycles && queued < kFullQueueShare) || isLarge(findAtomics(evidence)) ||
        isLarge(findLocalMemory(evidence)))
        return std::nullopt;
    return KernelCause{CauseKind::Uncoalesced, blame.heaviestLine(waits),
                       evidence.globalWaits * (1 - evidence.askedShare.value_or(0)),
                       "waits long for few bytes of global memory, as scattered accesses do"};
}

} // namespace

std::optional<KernelCause> findUncoalescedAccess(const CauseEvidence& evidence) {
    const bool hasSectors = evidence.blame.sum([](const Site& site) { return site.counts.sectors; }) > 0;
    std::optional<KernelCause> cause = hasSectors ? countUncoalesced(evidence) : inferUncoalesced(evidence);
    if (cause)
        cause->remedy =
            "Let neighbouring threads touch neighbouring addresses, or reorder the data through shared memory.";
    return cause;
}

std::optional<KernelCause> findBankConflicts(const CauseEvidence& evidence) {
    const Blame& blame = evidence.blame;
    const double waits = evidence.barrierFactor * blame.sum(ofOnly(Operation::Shared, &Site::memory));
    const auto excess = [](const Site& site) {
        return site.is(Operation::Shared) ? std::max(0.0, site.counts.turns - site.counts.idealTurns) : 0;
    };
    if (const double turns = blame.sum([](const Site& site) { return site.counts.turns; }); turns > 0) {
        constexpr double kLeastWays = 1.8;
        const Site& worst = *std::ranges::max_element(blame.sites, {}, excess);
        const double ways = worst.counts.turns / std::max(1.0, worst.counts.idealTurns);
        if (excess(worst) == 0 || ways < kLeastWays) return std::nullopt;
        return KernelCause{CauseKind::BankConflicts, blame.heaviestLine(excess), waits * blame.sum(excess) / turns,
                           fmt::format("has {:.0f}-way bank conflicts in shared memory", std::min(32.0, ways)),
                           "Pad the rows of the array by one element, or swizzle its index."};
    }
    // Shared memory serves 128 bytes in a cycle, and a load from it takes about 30 cycles.
    constexpr double kSchedulers = 4, kLongCycles = 100, kBusyShare = 0.3;
    const double busy = kSchedulers * blame.issueRate * blame.sum([](const Site& site) {
        return site.is(Operation::Shared) ? site.runs * std::max(1, site.instruction.accessBytes / 4) : 0;
    });
    if (evidence.isPipelined || busy >= kBusyShare || waits < kBusyShare ||
        evidence.cyclesFor(waits, ofOnly(Operation::Shared, &Site::runs)) < kLongCycles)
        return std::nullopt;
    return KernelCause{
        CauseKind::BankConflicts, blame.heaviestLine(ofOnly(Operation::Shared, &Site::memory)), waits * (1 - busy),
        "waits long for shared memory",
        "The usual reason is bank conflicts: pad the rows of the array by one element, or swizzle its index."};
}

std::optional<KernelCause> findAtomics(const CauseEvidence& evidence) {
    constexpr double kTellingShare = 0.1, kFrequentShare = 0.25;
    const Blame& blame = evidence.blame;
    const double direct = blame.sum(ofOnly(Operation::GlobalAtomic, &Site::memory));
    const bool clogs = isStarved(evidence) &&
                       (direct >= kTellingShare || shareOfGlobalRuns(blame, Operation::GlobalAtomic) >= kFrequentShare);
    const double global = clogs ? evidence.globalWaits : direct;
    const double shared = evidence.barrierFactor * blame.sum(ofOnly(Operation::SharedAtomic, &Site::memory));
    if (global >= shared)
        return KernelCause{
            CauseKind::Atomics,
            blame.heaviestLine(ofOnly(Operation::GlobalAtomic, direct > 0 ? &Site::memory : &Site::runs)), global,
            "waits for its atomics on global memory", "Sum within each warp or block first, and add each result once."};
    return KernelCause{CauseKind::Atomics, blame.heaviestLine(ofOnly(Operation::SharedAtomic, &Site::memory)), shared,
                       "waits for its atomics on shared memory",
                       "Sum within each warp first, or give each warp its own copy."};
}

std::optional<KernelCause> findLocalMemory(const CauseEvidence& evidence) {
    const Blame& blame = evidence.blame;
    const auto cost = [](const Site& site) { return site.is(Operation::Local) ? site.memory + site.work : 0; };
    const double share = std::max(blame.sum(cost), evidence.globalWaits * shareOfGlobalRuns(blame, Operation::Local));
    return KernelCause{CauseKind::LocalMemory, blame.heaviestLine(cost), share,
                       "waits for local memory, which holds spilled registers and arrays indexed at run time",
                       kRemedyForLocalMemory};
}

std::optional<KernelCause> findLatency(const CauseEvidence& evidence) {
    if (!isStarved(evidence)) return std::nullopt;
    return KernelCause{CauseKind::Latency, evidence.blame.heaviestLine(ofOnly(Operation::GlobalLoad, &Site::memory)),
                       evidence.globalWaits * (1 - evidence.askedShare.value_or(0) / kStarvedShare),
                       "waits for loads, with too few bytes in flight to use the memory's rate",
                       "Give each thread several independent or wider loads before it uses any."};
}

} // namespace ks
