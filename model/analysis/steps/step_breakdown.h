#pragma once

#include "model/analysis/summary.h"

#include <array>

namespace ks {

enum class IdleCause : std::uint8_t { HostLate, Synchronisation, OtherStream, LaunchOverhead, Unknown, Profiler };
constexpr std::size_t kIdleCauses = 6;
/// As JSON has them, and for people.
constexpr const char* kIdleCauseKeys[] = {"host_late",       "synchronisation", "other_stream",
                                          "launch_overhead", "unknown",         "profiler"};
constexpr const char* kIdleCauseLabels[] = {"Host was late",   "Synchronisation", "Wait on another stream",
                                            "Launch overhead", "Unknown",         "Profiler's pause"};

enum class Limit : std::uint8_t { Gpu, Host, Communication, Copies, Unknown };
constexpr const char* kLimits[] = {"gpu", "host", "communication", "copies", "unknown"};
inline const char* nameOf(Limit limit) { return kLimits[static_cast<std::size_t>(limit)]; }

/// Two recordings' hosts differ by more than their steps do: 15% has been seen on one machine, minutes apart.
constexpr double kHostDrift = 0.20;

/// A window of time on one device, cut into parts that do not overlap. Doubles, so that it can also be a mean.
struct TimeSplit {
    double wallNs = 0;
    double computeNs = 0;       ///< Any kernel that is not communication, or a memset.
    double communicationNs = 0; ///< Exposed: under no compute.
    double copyNs = 0;          ///< Under neither.
    std::array<double, kIdleCauses> idleNs{};
    double allCommunicationNs = 0; ///< Hidden or not.

    double queuedOverheadNs =
        0; ///< The part of the launch overhead that lies between kernels which were already queued.

    double idleTotalNs() const;
    /// Idle, with nothing queued.
    double hostNs() const {
        return idleFor(IdleCause::HostLate) + idleFor(IdleCause::Synchronisation) + idleFor(IdleCause::LaunchOverhead) -
               queuedOverheadNs;
    }
    double partFor(Limit limit) const;
    /// The largest part; but not the GPU's, if it idles for most of the time.
    Limit limit() const;
    double idleFor(IdleCause cause) const { return idleNs[static_cast<std::size_t>(cause)]; }
    double busyNs() const { return computeNs + communicationNs + copyNs; }
    std::optional<double> overlapPercent() const;
    void add(const TimeSplit& other, double weight);
};

struct StepSplit : TimeSplit {
    std::size_t step = 0, device = 0;
    std::string name;
    StepMark mark = StepMark::Usual;
    Phase phase = Phase::Step;
    /// Of the events that it launched: from the call's start to the event's, and how many were then waiting.
    std::optional<double> medianLaunchDelayNs, meanQueueDepth;
    std::size_t deepestQueue = 0;
};

/// All the idle time that one host range or operator, or the like, accounts for.
struct IdleOwner {
    IdleCause cause = IdleCause::Unknown;
    std::string name;
    bool isRange = false;   ///< The user's own range or a data loader, in which nothing was launched.
    bool isOwnWork = false; ///< That, or a long stretch in which nothing was launched.
    double nsPerStep = 0;   ///< In a typical step.
    std::size_t afterWaits = 0, beforeUploads = 0; ///< Of its gaps.
    std::size_t gaps = 0;
    TimeRange longest;
    EventId event = kNoEvent; ///< In that gap: the host's event, or else the GPU's next.
    Kind kind = Kind::Plain;  ///< Of the range or operator.
    std::vector<std::pair<std::size_t, double>> nsByStep;
};

struct IdleGap {
    TimeRange range;
    std::size_t device = 0;
    IdleCause cause = IdleCause::Unknown; ///< Of most of it.
    std::string owner;
    EventId event = kNoEvent;
};

/// What limits the steps of one phase.
struct PhaseVerdict {
    Limit limit = Limit::Unknown;
    /// The mean step that this goes by: without the profiler's pauses, and as short as the user says that it is with no
    /// profiler.
    TimeSplit split;
    double idleScale = 1; ///< What is left of a typical step's idle time then.
    bool isUnprofiled = false;
    /// The GPU computes for most of the step, but faster kernels would gain nothing.
    bool isPacedElsewhere = false;
    /// So it seems, yet the GPU never idles. The host may be waiting for it by means that the trace does not show.
    bool hostKeepsPace = false;
};

/// The steps of one kind.
struct PhaseSummary {
    Phase phase = Phase::Step;
    std::size_t count = 0;
    double wallNs = 0, gpuTimeNs = 0; ///< Medians.
    TimeSplit mean;                   ///< With its share of the interruptions.
    TimeSplit judged;                 ///< The same without those that come only once, or are not the program's doing.
    TimeSplit typical;                ///< The mean of the steps that are not interrupted.
    PhaseVerdict judgement;
};

struct StepBreakdown {
    std::vector<StepSplit> steps;     ///< By step, then by device.
    std::vector<PhaseSummary> phases; ///< The main one first.
    std::vector<bool> isTypical;      ///< By step: it is neither warm-up nor interrupted, or the user chose only such.
    TimeSplit loop;                   ///< All of it that is in view, on the mean device.
    std::size_t deviceCount = 0;

    // Of the judged phase.
    Phase phase = Phase::Step;
    TimeSplit mean, judged, typical;
    PhaseVerdict judgement;
    std::size_t stepCount = 0;
    std::vector<double> interruptionsNs; ///< What each of the account's groups adds to the mean step.
    std::vector<IdleOwner> owners;       ///< Most time in a typical step first.
    std::vector<IdleGap> longestGaps;
};

/// Clips all of a device's activity to each step's period. Of the filter, only the step, the phase, the range and the
/// device count.
StepBreakdown breakDownSteps(const Interpretation& meaning, const Filter& filter, const Progress& progress = {});

} // namespace ks
