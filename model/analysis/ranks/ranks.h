#pragma once

#include "model/analysis/trace_analysis.h"
#include "model/core/files.h"

namespace ks {

/// What is kept of one rank's trace.
struct RankSummary {
    struct Call {
        Collective collective; ///< Named after its kernel where the trace says no more.
        std::string step;
        double durationNs = 0;
    };
    std::string path;
    std::optional<int> rank, worldSize;
    std::size_t events = 0;
    Summary summary;
    std::vector<StepSplit> steps; ///< Averaged over its devices.
    TimeSplit mean;
    std::vector<Call> calls; ///< In the order that they ran.
    Diagnosis diagnosis;     ///< Without its links to events.
    std::vector<Note> notes;

    /// For each step: how long it waited in collectives, and how long it kept the others waiting.
    std::optional<double> waitsNs, delaysOthersNs;
};

/// Every call of one collective of one size.
struct CollectiveRow {
    Collective collective;
    std::size_t count = 0;            ///< On one rank.
    double meanNs = 0;                ///< Over calls and ranks, waiting included.
    std::optional<double> transferNs; ///< The mean on the rank that came last, which waited for nobody.
    std::optional<double> waitingNs;  ///< The mean over ranks of the rest.
    std::optional<double> gbps, busGbps;
};

struct JobAnalysis {
    std::string source;
    std::vector<RankSummary> ranks; ///< By rank.
    std::vector<std::string> stepNames;
    std::vector<CollectiveRow> collectives; ///< Most time first.
    std::optional<int> straggler;
    std::string verdict; ///< Who holds the others up, or why nobody is named.
    std::vector<Finding> findings;
    std::vector<Note> notes;
};

RankSummary summariseRank(const Interpretation& meaning, const Progress& progress = {});
JobAnalysis analyseJob(std::vector<RankSummary> ranks);
/// Counts and times add up over ranks; a wall time is the longest.
Summary summedOverRanks(const JobAnalysis& job);

} // namespace ks
