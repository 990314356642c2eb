#pragma once

#include "model/kernel/occupancy.h"
#include "model/run/run.h"

namespace ks {

/// What a run knows of one timed config's launch. The case owns the config and its profile.
struct ConfigFacts {
    const Config* config = nullptr;
    double ns = 0;
    LaunchFacts launch;
    std::optional<Occupancy> occupancy;
    std::optional<double> elementsPerThread; ///< Of one of Inductor's tiles.
    const KernelProfile* profile = nullptr;  ///< Of its busiest kernel, if it was sampled.
};

/// Where the run does not state a grid, that of Inductor's pointwise kernels and reductions follows from the config.
ConfigFacts configFactsOf(const Case& benchCase, const Config& config, double ns);

} // namespace ks
