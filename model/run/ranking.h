#pragma once

#include "model/core/statistics.h"
#include "model/run/run.h"

namespace ks {

/// Medians closer than this are a tie whatever their intervals: it is the drift between two runs on a quiet GPU.
constexpr double kTieFraction = 0.005;

struct Standing {
    std::optional<double> medianUs;
    std::optional<Distribution> samples;
    bool tiedWithBest = false; ///< True for the best itself.

    bool hasInterval() const { return samples && samples->count >= kSamplesForInterval; }
};

struct Ranking {
    std::vector<Standing> standings; ///< One for each config.
    std::optional<std::size_t> best;
    /// The configs that ran to the end, fastest first; then those dropped early, baselines, and failures.
    std::vector<std::size_t> order;
};

Ranking rankConfigs(const Case& benchCase);

/// Whether the samples cannot tell the two apart.
bool areTied(const Standing& a, const Standing& b);

bool hasWinner(const Run& run);

} // namespace ks
