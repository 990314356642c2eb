#pragma once

#include "model/core/system/files.h"
#include "model/core/text/json.h"
#include "model/run/params.h"

namespace ks {

constexpr const char* kWinnersFile = "kernelscope_winners.py";
/// The variable that tells a program's Python which winners to load, or to load none.
constexpr const char* kApplyVariable = "KERNELSCOPE_APPLY";

struct AppliedConfig {
    std::string kernel;
    std::string match; ///< JSON.
    Params config;
};

/// The list that a module holds: each has a "kernel", a "config" and a "match".
Json listOfWinners(const std::vector<AppliedConfig>& configs);

/// The list in a module of any release. The module is not run. Throws Error.
Json readWinners(const Path& module);

/// A Python module that makes a program use these winners. Throws Error.
std::string winnersModule(const Json& winners);

/// What a command must be run with, for its Python to apply the winners of that module through today's hooks.
std::vector<std::string> applyingEnvironment(const Path& module);

} // namespace ks
