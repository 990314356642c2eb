#pragma once

#include "model/trace/stacks.h"

namespace ks {

/// Adds what a thread's calls into CUDA show to its samples, which are in order: that it allocates or captures a graph,
/// and the call's own stack where a sample has none.
void addActivitiesOfCalls(const Trace& trace, const Stacks& stacks, TrackId thread,
                          std::vector<Stacks::Sample>& samples);

} // namespace ks
