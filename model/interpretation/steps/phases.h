#pragma once

#include "model/interpretation/steps/launch_sequence.h"

namespace ks {

/// Finds the passes that lead a run of lighter, like ones in a model that only infers. They are the prefills, and the
/// rest then decode. Passes of other work stay as they are. Returns whether there was any.
bool tellPrefillFromDecode(const LaunchSequence& launches, std::vector<Pass>& passes);

/// The same for a loop with gaps between its passes. A gap's end may be a prefill; the rest of it becomes other work,
/// or joins a neighbour if it is small. What comes before the first pass is start-up, and is left out.
std::vector<Pass> withGapsFilled(const LaunchSequence& launches, const std::vector<Pass>& loop);

} // namespace ks
