#pragma once

#include "profiler/optimize/kernel_search.h"

namespace ks {

struct SearchOptions {
    OpenRequest open{.backend = "cuda", .revisitsCases = true};
    std::optional<double> budgetSeconds;
    bool usesCache = true;
    int restingProcesses = 0; ///< Those of the program that are held on this GPU.
};

struct ConfigsFound {
    struct Kernel {
        std::optional<Winner> winner;
        std::string obstacle;
    };
    std::vector<Kernel> kernels; ///< One for each recipe.
    Run run;                     ///< Every config that was raced.
    std::size_t searched = 0, remembered = 0, unfinished = 0, configsTried = 0;
};

using SearchObserver = std::function<void(const std::string& activity, double fraction)>;

/// Races each kernel's configs as they come from the compiler. Earlier recipes get the budget first.
/// Throws Cancelled and DeviceError; the rounds that had ended are then in the cache.
ConfigsFound searchConfigs(Engine& engine, ConfigCompiler& compiler, const Workload& workload,
                           const std::vector<Recipe>& recipes, const SearchOptions& options,
                           const std::stop_token& stop = {}, const SearchObserver& observer = {});

} // namespace ks
