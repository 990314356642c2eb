#pragma once

#include "model/analysis/runs/verdict.h"

#include <map>
#include <memory>

namespace ks {

struct CompareOptions {
    std::size_t baseline = 0;
    double minimumEffect = kUsualMinimumEffect;
    /// Off where the kernel itself changed: then only a library's kernel shows drift.
    bool usesControls = true;
    /// From a kernel's name, or a case's title, to the one that it is to be paired with.
    std::map<std::string, std::string> pairs;
};

/// Runs side by side. It points into `runs`, which it keeps alive.
struct Comparison {
    /// One run's best config for one kernel and shape. A library's kernel belongs to no list, and is never that.
    struct Entry {
        std::size_t run = 0;
        std::size_t caseIndex = 0;
        const Config* best = nullptr; ///< Null where every config failed.
        Standing standing;
        Ranking ranking;
        std::optional<double> speedup;      ///< The baseline's time over this one's.
        std::optional<Judgement> judgement; ///< Against the baseline.
        std::string changes;                ///< "BLOCK_N 128→256".
    };
    struct Row {
        std::string kernel;
        std::string shape;
        std::vector<std::optional<Entry>> entries; ///< One for each run; nothing where it lacks the case.
        std::string title() const { return shape.empty() ? kernel : kernel + ' ' + shape; }
    };
    struct Total {
        std::size_t sharedCases = 0;
        std::optional<double> speedup; ///< The geometric mean over those.
        std::optional<std::pair<double, double>> interval;
        std::array<std::size_t, 4> counts{}; ///< By Verdict.
        Verdict verdict = Verdict::Unclear;
    };

    std::vector<std::shared_ptr<const Run>> runs;
    std::vector<std::string> labels; ///< Short, and distinct.
    std::size_t baseline = 0;
    std::vector<Row> rows;
    std::vector<Total> totals; ///< One for each run.
    std::vector<std::string> warnings;

    const Case& caseOf(const Entry& entry) const { return runs[entry.run]->cases[entry.caseIndex]; }
};

/// Cases match by kernel and shape; one that a run has twice stays as two.
Comparison compareRuns(std::vector<std::shared_ptr<const Run>> runs, const CompareOptions& options = {});

/// Equal for one config in two runs.
std::string identityOf(const Config& config);
/// The cases that are surely slower than the baseline's by more than `percent`, or that no longer run; and those that
/// would pass only on a guess.
std::vector<std::string> regressionsAbove(const Comparison& comparison, double percent);

} // namespace ks
