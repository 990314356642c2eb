#pragma once

#include "model/analysis/steps/step_breakdown.h"
#include "model/core/statistics.h"

namespace ks {

/// One piece of a step's work: a kernel, launched by one operator on one set of shapes.
struct Piece {
    std::string name, shortName, operatorName, shapes, config;
    Category category;
    Geometry geometry;
    EventId example = kNoEvent;
    // For each step and device.
    double timeNs = 0, count = 0;
    Moments timesNs;
    std::optional<double> bytes, flops;
    double sampledBytes = 0, sampledNs = 0, sampledCount = 0; ///< Of all the launches that were sampled.

    std::optional<double> trafficBytes() const {
        return sampledCount > 0 ? std::optional(sampledBytes / sampledCount * count) : std::nullopt;
    }
    std::optional<double> gbps() const {
        return sampledNs > 0 ? std::optional(sampledBytes / sampledNs) : std::nullopt;
    }

    bool isTriton() const { return name.starts_with("triton_"); }
};

/// A trace reduced to what a diff needs. Its steps are the typical ones.
struct StepProfile {
    std::string source, device;
    std::vector<std::size_t> steps;
    std::vector<Piece> pieces;           ///< In the order that they first ran.
    std::vector<double> busyNs, wallNs;  ///< For each step. Busy is the union of what it launched.
    std::vector<double> workingByStepNs; ///< That, without communication.
    double waitingNs = 0;                ///< The mean in collectives, where it is known.
    double workingNs = 0;                ///< The mean without communication.
    TimeSplit mean;
    /// What the interruptions add to the mean step: all, and those that do not recur or are not the program's doing.
    double interruptionsNs = 0, unjudgedNs = 0;
    double interruptionMarginNs = 0; ///< A recording a little longer would hold one more of each that recurs.
    std::string largestInterruption; ///< For people.
    /// Launches whose kernels are missing: in steps that were left out for it, and for each step that was used even so.
    std::size_t lostAndLeftOut = 0;
    double lostPerStep = 0;
    bool droppedRecords = false; ///< By the recorder's own account.
    std::vector<IdleOwner> idleOwners;
};

/// For collectives: how long each waited for a later rank.
using CollectiveWaits = std::map<GpuIndex, double>;

/// That waiting is not counted as busy time.
StepProfile profileSteps(const Interpretation& meaning, const CollectiveWaits& waitsNs, const Progress& progress = {});

/// Indices of the pieces that do the same job, before and after; nothing on one side for one that has no partner.
using PiecePairs = std::vector<std::pair<std::optional<std::size_t>, std::optional<std::size_t>>>;
PiecePairs matchPieces(const std::vector<Piece>& before, const std::vector<Piece>& after,
                       const Progress& progress = {});

} // namespace ks
