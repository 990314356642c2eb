#pragma once

#include "model/interpretation/steps/code_loops.h"
#include "model/interpretation/steps/repeats.h"

namespace ks {

/// One level of repetition in the launches, with what its tests ask about.
struct Level : Loop {
    /// How it lies in the level round it.
    struct Nesting {
        std::size_t parent = 0;
        std::size_t count = 0; ///< Its passes in the median one of the parent.
        bool isSteady = false; ///< There are always that many.
        // Of what the parent's usual pass launches between them.
        HostLaunch between;
        std::size_t newProducts = 0; ///< Products that this level does not run.
        std::size_t newKernels = 0;  ///< Kinds of kernel that it does not run, reductions apart.
    };

    HostLaunch total;              ///< Of the usual pass.
    double kernels = 0, gpuNs = 0; ///< Of all its passes.
    // That which nearly every pass has.
    Wait closingWait = Wait::None;
    bool trains = false, uploads = false;
    // Of the usual pass.
    bool hasLayers = false;
    std::size_t waits = 0;
    std::size_t attentions = 0; ///< How often it runs any one attention kernel.
    std::optional<Nesting> nesting;
    std::string place; ///< Of its loop in the code, where the stacks show one.
    bool isOutermostInCode = false;

    Pass span() const { return {passes.front().begin, passes.back().end}; }
    /// Something marks the bounds of its passes.
    bool hasBounds() const { return trains || closingWait != Wait::None || uploads || total.isGraph; }
    bool standsAlone() const { return hasBounds() || hasLayers; }
};

Level describeLevel(const LaunchSequence& launches, Loop loop);

/// Every level that could be the program's loop, the longest pass first. It is linear in launches.
std::vector<Level> findLevels(const LaunchSequence& launches, const std::vector<CodeLoop>& codeLoops,
                              const Progress& progress);

} // namespace ks
