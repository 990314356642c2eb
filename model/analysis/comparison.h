#pragma once

#include "model/core/table.h"
#include "model/run/ranking.h"

namespace ks {

/// Runs side by side. It points into `runs`, which it keeps alive.
struct Comparison {
    /// One run's best config for one kernel and shape.
    struct Entry {
        std::size_t run = 0;
        std::size_t caseIndex = 0;
        const Config* best = nullptr; ///< Null where every config failed.
        Standing standing;
        std::optional<double> speedup; ///< The baseline's time over this one's.
    };
    struct Row {
        std::string kernel;
        std::string shape;
        std::vector<std::optional<Entry>> entries; ///< One for each run; nothing where it lacks the case.
    };

    std::vector<std::shared_ptr<const Run>> runs;
    std::vector<std::string> labels; ///< Short, and distinct.
    std::size_t baseline = 0;
    std::vector<Row> rows;
    std::vector<std::optional<double>> meanSpeedups; ///< Geometric, over the cases that a run shares with the baseline.
    std::vector<std::string> warnings;
};

/// Cases match by kernel and shape; one that a run has twice stays as two.
Comparison compareRuns(std::vector<std::shared_ptr<const Run>> runs, std::size_t baseline = 0);

/// A row for each kernel and shape, with each run's time, speed-up and best config.
Table comparisonTable(const std::shared_ptr<const Comparison>& comparison);

/// "new is 1.21× as fast as old (geometric mean of 6 cases)." for each run but the baseline.
std::vector<std::string> describeSpeedups(const Comparison& comparison);

} // namespace ks
