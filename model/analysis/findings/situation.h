#pragma once

#include "model/analysis/code/host_causes.h"
#include "model/analysis/findings/findings.h"

namespace ks {

/// Under this share of the step, a finding is not worth a reader's time.
constexpr double kLeastShare = 0.04;
/// Some idle time is in every trace; the host is blamed from here on.
constexpr double kHostBoundShare = 0.15;

/// What to do, for each kind of program. One that has none of its own gets `other`, which names no framework.
struct Remedy {
    std::string pytorch, jax, cupy, cuda, other;

    const std::string& in(const Interpretation& meaning) const;
};

/// How the host calls the GPU in a typical step.
struct CallPattern {
    double launches = 0, replayed = 0; ///< GPU events, and those of them that graphs hold.
    /// The waits with kernels on both sides within the step. Several in a row count as one.
    double innerWaits = 0, innerWaitNs = 0;
    double longestRun = 0; ///< The most GPU events with none of those between them.
    EventId longestInnerWait = kNoEvent;
    /// The same of the small copies among them.
    double blockingCopies = 0, blockedInCopiesNs = 0;
    EventId longestCopy = kNoEvent;
    /// The small copies to the GPU that the host waits for one by one.
    double blockingUploads = 0;
    EventId lastUpload = kNoEvent;

    /// More than a program has for its loss, its checks and its logging.
    bool hasManyWaits() const { return innerWaits >= 16; }
    /// Then the waits are theirs, and so is the cost of most launches.
    bool uploadsPiecemeal() const { return blockingUploads >= 16 && 2 * blockingUploads >= launches; }
    /// A kernel or two make a value, a copy fetches it, and the host waits. Those launches would go with the waits.
    bool readsPiecemeal() const { return hasManyWaits() && !uploadsPiecemeal() && 3 * innerWaits >= launches; }
    /// A graph cannot hold a wait, so it helps only where most launches have none between them.
    bool fitsGraph() const { return 2 * longestRun >= launches; }
};

/// What the rules about the loop and the host look at. Its times are for the step without the profiler, where that is
/// known.
class Situation {
public:
    Situation(const Interpretation& interpretation, const StepBreakdown& breakdown);

    const Interpretation& meaning;
    const StepBreakdown& steps;
    const CallPattern calls;
    const HostCauses host;

    double stepNs() const { return steps.judgement.split.wallNs; }
    // In a typical step. What interrupts the others has findings of its own.
    double idleNs(IdleCause cause) const { return steps.judgement.idleScale * steps.typical.idleFor(cause); }
    double idleNs(const IdleOwner& owner) const { return steps.judgement.idleScale * owner.nsPerStep; }
    double hostNs() const { return steps.judgement.idleScale * steps.typical.hostNs(); }
    /// The idle time after waits that no sampled cause has.
    double afterWaitsNs() const { return idleNs(IdleCause::Synchronisation) - host.takenAfterWaitsNs; }
    /// That, and the idle time between launches.
    double inCallingNs() const {
        return hostNs() - unnamedWorkNs() - host.takenAfterWaitsNs - host.takenBetweenLaunchesNs;
    }
    /// Whether a range of the user's idles the GPU for long enough to have a finding. Samples tell more than ranges.
    bool blames(const IdleOwner& owner) const;
    /// The host's own work outside such ranges; 0 unless that has a finding.
    double unnamedWorkNs() const;

    /// "12% of each step".
    std::string shareOfStep(double ns) const { return share(ns) + " of " + unit(); }
    std::string share(double ns) const;
    /// "each step", or "the loop" where interruptions recur.
    const char* unit() const;
    /// A sentence, with a space before it, on the largest lines, where no one has nearly all; or else empty.
    std::string describeLines(const TimeByLine& time) const;
    /// The line of the waits after which the GPU idles most; or else that of `wait`.
    std::optional<ProgramLine> lineOfWaits(EventId wait) const;
    /// " at `train.py:31`" for that line, or for the function round `wait`; empty where neither is known.
    std::string placeOfWaits(EventId wait) const;
    /// An owner's name, in a sentence.
    std::string named(const std::string& name) const;
};

} // namespace ks
