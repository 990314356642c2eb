#pragma once

#include "model/run/run.h"

#include <functional>

namespace ks {

/// Adds `samples` samples to each of the given configs, interleaved. May give some a failure status instead.
/// Returns false when time is up.
using TakeSamples = std::function<bool(const std::vector<std::size_t>& configs, int samples)>;

/// Samples `entrants` in rounds of growing length. Clear losers drop out; the rest go on until they can be told
/// apart or more samples would cost too much.
void runRace(Case& benchCase, std::vector<std::size_t> entrants, const TakeSamples& takeSamples);

/// Gives every entrant the same number of samples, a few rounds at a time.
void runExhaustive(const Case& benchCase, std::vector<std::size_t> entrants, int samples,
                   const TakeSamples& takeSamples);

} // namespace ks
