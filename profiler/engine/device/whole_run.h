#pragma once

#include "profiler/engine/device/binaries.h"

namespace ks {

/// Runs a workload's kernels in order: checks the end result against their references, times it, and profiles it.
WholeResult runWholeWorkload(Backend& backend, Binaries& binaries, const Workload& workload,
                             const WholeRequest& request, const EngineEvents& events, double timeoutSeconds);

} // namespace ks
