#pragma once

#include "model/analysis/inside/blame.h"
#include "model/analysis/inside/kernel_cause.h"

namespace ks {

/// What the rules for a kernel's causes go by.
struct CauseEvidence {
    explicit CauseEvidence(const KernelProfile& profile);

    const LaunchFacts& launch;
    const Blame blame;
    /// It uses tensor cores or copies asynchronously. Such a kernel waits by design, with few warps and many barriers.
    bool isPipelined = false;
    /// Warps at a barrier wait for the others, so the others' waits count for more by this factor.
    double barrierFactor = 1;
    double globalWaits = 0; ///< The share of its time that goes to device memory.
    /// The bytes that its threads ask for, as a share of what device memory could move meanwhile. Caches can take it
    /// over 1. Nothing where the device's rate is unknown.
    std::optional<double> askedShare;

    /// The share of the memory's peak that it puts to use, where its traffic was measured.
    std::optional<double> usedMemoryShare() const;
    /// The same for whichever peak it is nearest to.
    double roofShare() const;
    /// The share of samples, over the time for which the instructions of this weight issue: so, in cycles for each.
    double cyclesFor(double share, const Blame::Weight& runs) const;
};

/// Samples cannot tell a cause of less than a fifth of a kernel's time from a healthy kernel's waits.
inline bool isLarge(const std::optional<KernelCause>& cause) { return cause && cause->share >= 0.2; }

/// It may give a cause of any size.
using CauseRule = std::optional<KernelCause> (*)(const CauseEvidence&);

std::optional<KernelCause> findUncoalescedAccess(const CauseEvidence& evidence);
std::optional<KernelCause> findBankConflicts(const CauseEvidence& evidence);
std::optional<KernelCause> findAtomics(const CauseEvidence& evidence);
std::optional<KernelCause> findLocalMemory(const CauseEvidence& evidence);
std::optional<KernelCause> findLatency(const CauseEvidence& evidence);

std::optional<KernelCause> findDoublePrecision(const CauseEvidence& evidence);
std::optional<KernelCause> findDivision(const CauseEvidence& evidence);
std::optional<KernelCause> findDivergence(const CauseEvidence& evidence);
std::optional<KernelCause> findBarrier(const CauseEvidence& evidence);

// Both sources of a cause give the same remedy.
constexpr const char* kRemedyForLocalMemory =
    "Index small arrays only by constants, so that they stay in registers; or keep fewer values alive at once.";
constexpr const char* kRemedyForDoubles =
    "If single precision will do, write constants as 2.0f and call the float functions.";

} // namespace ks
