#pragma once

#include "profiler/optimize/recipe.h"

namespace ks {

constexpr const char* kWinnersFile = "kernelscope_winners.py";
/// The variable that tells a program's Python which winners to load, or to load none.
constexpr const char* kApplyVariable = "KERNELSCOPE_APPLY";

struct AppliedConfig {
    std::string kernel;
    const Recipe* recipe = nullptr;
    Params config;
};

/// A Python module that makes a program use these configs. Throws Error.
std::string winnersModule(const std::vector<AppliedConfig>& configs);

/// What a command must be run with, for its Python to load that module.
std::vector<std::string> applyingEnvironment(const Path& module);

} // namespace ks
