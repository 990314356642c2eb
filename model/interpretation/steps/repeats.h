#pragma once

#include "model/interpretation/steps/launch_sequence.h"

namespace ks {

/// Launches that recur at a regular distance, so that each may stand for one pass of a loop.
struct Repeat {
    std::vector<std::uint32_t> positions;
    std::size_t distance = 0, regular = 0; ///< The usual one, and how many are near it.
    std::size_t consecutive = 0;           ///< Of those, how many follow another.
};

/// Those within `part` that cover enough to be the program's loop: the longest distance first, a few for each.
std::vector<Repeat> findRepeats(const LaunchSequence& launches, const Pass& part, const Progress& progress);

struct Loop {
    std::vector<Pass> passes; ///< Those that are alike; there may be gaps between them.
    Pass usual;
    double likeness = 0; ///< Their mean, to the usual one.
};

/// Cuts the passes at the place where a program most likely ends them. Nothing if they are not alike.
std::optional<Loop> cutLoop(const LaunchSequence& launches, const Pass& part, const Repeat& repeat);

} // namespace ks
