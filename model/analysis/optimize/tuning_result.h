#pragma once

#include "model/analysis/optimize/optimization.h"
#include "model/analysis/runs/comparison.h"
#include "model/analysis/runs/why_it_wins.h"

namespace ks {

/// The config that a program used for one kernel and shape, beside the fastest that the search found. Both were timed
/// alone.
struct CaseGain {
    std::size_t row = 0;                ///< Of the search.
    Duel duel;                          ///< Its loser is the config in use.
    std::optional<std::size_t> applied; ///< Among the optimization's gains, if the program was run with this winner.

    double speedup() const { return duel.loser.ns / duel.winner.ns; }
};

/// What a directory of `optimize` holds.
struct TuningResult {
    std::string directory;
    std::optional<Optimization> optimization; ///< Nothing where its run did not end, or was of the first version.
    std::shared_ptr<const Comparison> search; ///< Of one run, which may have no cases.
    std::vector<CaseGain> cases;              ///< Those with a winner; the largest saving first.
};

TuningResult tuningResultOf(std::string directory, std::optional<Optimization> optimization, Run search);

} // namespace ks
