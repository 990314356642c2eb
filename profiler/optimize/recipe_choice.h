#pragma once

#include "model/analysis/optimize/prospects.h"
#include "model/workload/workload.h"
#include "profiler/optimize/recipe.h"

namespace ks {

/// The exported launches that are worth a search of their own, the most time first.
struct ChosenRecipes {
    std::vector<Recipe> recipes;
    std::vector<double> timesNs;                ///< In each step, of all the launches that its winner would serve.
    std::map<std::string, std::string> skipped; ///< Why, by name.
};

ChosenRecipes chooseRecipes(const Path& directory, const Workload& workload, const SteadyState& steady);

} // namespace ks
