#pragma once

#include "model/analysis/kernels/kernel_ranking.h"

namespace ks {

enum class IdleCause : std::uint8_t { HostLate, Synchronisation, OtherStream, LaunchOverhead, Unknown };
constexpr std::size_t kIdleCauses = 5;
/// As JSON has them, and for people.
constexpr const char* kIdleCauseKeys[] = {"host_late", "synchronisation", "other_stream", "launch_overhead", "unknown"};
constexpr const char* kIdleCauseLabels[] = {"Host was late", "Synchronisation", "Wait on another stream",
                                            "Launch overhead", "Unknown"};

/// A window of time on one device, cut into parts that do not overlap. Doubles, so that it can also be a mean.
struct TimeSplit {
    double wallNs = 0;
    double computeNs = 0;       ///< Any kernel that is not communication, or a memset.
    double communicationNs = 0; ///< Exposed: under no compute.
    double copyNs = 0;          ///< Under neither.
    std::array<double, kIdleCauses> idleNs{};
    double allCommunicationNs = 0; ///< Hidden or not.

    double idleTotalNs() const;
    double idleFor(IdleCause cause) const { return idleNs[static_cast<std::size_t>(cause)]; }
    double busyNs() const { return computeNs + communicationNs + copyNs; }
    std::optional<double> overlapPercent() const;
    void add(const TimeSplit& other, double weight);
};

struct StepSplit : TimeSplit {
    enum class Mark { Usual, WarmUp, Outlier };
    std::size_t step = 0, device = 0;
    std::string name;
    Mark mark = Mark::Usual;
    /// Of the events that it launched: from the call's start to the event's, and how many were then waiting.
    std::optional<double> medianLaunchDelayNs, meanQueueDepth;
    std::size_t deepestQueue = 0;
};

/// All the idle time that one host range or operator, or the like, accounts for.
struct IdleOwner {
    IdleCause cause = IdleCause::Unknown;
    std::string name;
    bool isRange = false; ///< The user's own range or a data loader, in which nothing was launched.
    double nsPerStep = 0;
    std::size_t gaps = 0;
    TimeRange longest;
    EventId event = kNoEvent; ///< In that gap: the host's event, or else the GPU's next.
    Kind kind = Kind::Plain;  ///< Of the range or operator.
};

struct IdleGap {
    TimeRange range;
    std::size_t device = 0;
    IdleCause cause = IdleCause::Unknown; ///< Of most of it.
    std::string owner;
    EventId event = kNoEvent;
};

struct StepBreakdown {
    std::vector<StepSplit> steps; ///< By step, then by device.
    TimeSplit mean;               ///< Over steps and devices.
    std::size_t stepCount = 0, deviceCount = 0;
    std::vector<IdleOwner> owners; ///< Most time first.
    std::vector<IdleGap> longestGaps;
    CriticalEvents critical;
};

/// Clips all of a device's activity to each step's window. Of the filter, only the step, the range and the device
/// count.
StepBreakdown breakDownSteps(const Interpretation& meaning, const Filter& filter, const Progress& progress = {});

const char* nameOf(StepSplit::Mark mark);

} // namespace ks
