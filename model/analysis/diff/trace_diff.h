#pragma once

#include "model/analysis/diff/trace_pieces.h"
#include "model/analysis/runs/verdict.h"

namespace ks {

/// The difference of two means over steps.
struct Change {
    double beforeNs = 0, afterNs = 0;
    std::optional<double> marginNs; ///< Half the 95% interval; it needs two steps of each.
    Verdict verdict = Verdict::Unclear;

    double deltaNs() const { return afterNs - beforeNs; }
    std::optional<double> percent() const {
        return beforeNs > 0 ? std::optional(100 * deltaNs() / beforeNs) : std::nullopt;
    }
    /// Over `limit` percent slower, and not by noise.
    bool exceeds(double limit) const;
};

/// "Wall time for each step: 1 ms → 2 ms (+100.0% ± 3.0%), slower."
std::string describeChange(const char* what, const Change& change);

struct PieceChange : Change {
    const Piece* before = nullptr;
    const Piece* after = nullptr;
    std::string explanation; ///< More work or the same work more slowly, and what else changed.

    const Piece& either() const { return after != nullptr ? *after : *before; }
};

/// It points into its profiles, so it is not copied.
struct TraceDiff {
    struct Term {
        std::string key, label;
        double deltaNs = 0;
    };
    std::shared_ptr<const StepProfile> before, after;
    Change gpu;                      ///< Busy time.
    Change wall;                     ///< The mean step, with the host's noise and the profiler's.
    Change judgedWall;               ///< The same without interruptions that do not recur. A gate goes by this.
    std::vector<PieceChange> pieces; ///< The largest change first.
    std::vector<Term> waterfall;     ///< From the wall time before to the wall time after.
    std::vector<std::string> sentences, warnings;
    std::string doubt; ///< Why a slowdown of any size could have gone unseen; a gate must then not pass.

    /// Slower if either time is; else faster if either is; else that of the GPU's time.
    Verdict verdict() const;
};

/// Pass with pass, so that recordings of different lengths compare. Throws Error if either has no GPU work.
TraceDiff diffTraces(const Interpretation& before, const Interpretation& after, const Progress& progress = {});

struct DiffSide {
    Interpretation meaning;
    CollectiveWaits waitsNs;
};
/// The same, where it is known how long the collectives waited.
TraceDiff diffSides(const DiffSide& before, const DiffSide& after, const Progress& progress = {});

} // namespace ks
