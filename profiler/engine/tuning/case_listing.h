#pragma once

#include "profiler/engine/tuning/benchmark.h"

namespace ks {

/// What is known of a case before anything runs. It has no configs yet.
Case describeCase(const Workload& workload, const KernelSpec& kernel, const Params& shape);

Config pendingConfig(const Params& params);

struct ListedConfig {
    Config config;
    bool spillsAllowed = false;
};

/// The kernel's configs that the options choose, then those that the options add, then its baseline. Throws Error.
std::vector<ListedConfig> listConfigs(const KernelSpec& kernel, const Params& shape, const DeviceLimits& limits,
                                      const BenchmarkOptions& options);

} // namespace ks
