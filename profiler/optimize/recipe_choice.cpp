#include "profiler/optimize/recipe_choice.h"

#include "model/core/error.h"

#include <algorithm>
#include <deque>

namespace ks {
namespace {

/// The time in each step that a recipe stands for. Launches are told apart by their grids.
double timeOf(const Recipe& recipe, const std::vector<const Recipe*>& namesakes, const SteadyKernel& kernel) {
    const auto gridOf = [](const Recipe* one) { return one->tileOf(one->own)->grid; };
    const auto isRecorded = [&](const Recipe* one) { return kernel.shareByGrid.contains(gridOf(one)); };
    // An autotuner may choose otherwise in each run.
    if (std::ranges::none_of(namesakes, isRecorded))
        return kernel.eachStepNs.median / static_cast<double>(namesakes.size());
    if (!isRecorded(&recipe)) return 0;
    return kernel.eachStepNs.median * kernel.shareByGrid.at(gridOf(&recipe)) /
           static_cast<double>(std::ranges::count(namesakes, gridOf(&recipe), gridOf));
}

} // namespace

ChosenRecipes chooseRecipes(const Path& directory, const Workload& workload, const SteadyState& steady) {
    ChosenRecipes chosen;
    std::map<std::string, std::vector<const Recipe*>> byName;
    std::deque<Recipe> all;
    for (std::size_t i = 0; i < workload.kernels.size(); ++i) {
        try {
            all.push_back(readRecipe(directory, i));
            byName[workload.kernels[i].name].push_back(&all.back());
        } catch (const Error& error) {
            chosen.skipped[workload.kernels[i].name] = error.what(); // It costs only that kernel its search.
        }
    }
    // Launches that one winner would serve are searched once, on those that take the most time.
    struct Served {
        double allNs = 0, mostNs = 0;
        const Recipe* recipe = nullptr;
    };
    std::map<std::string, Served> byMatch;
    for (const auto& [name, recipes] : byName) {
        if (!steady.kernels.contains(name)) continue;
        for (const Recipe* recipe : recipes) {
            const double ns = timeOf(*recipe, recipes, steady.kernels.at(name));
            if (ns <= 0) continue;
            Served& served = byMatch[name + recipe->match];
            served.allNs += ns;
            if (ns <= served.mostNs) continue;
            served.mostNs = ns;
            served.recipe = recipe;
        }
    }
    std::multimap<double, const Recipe*, std::greater<>> byTime;
    for (const auto& entry : byMatch) byTime.emplace(entry.second.allNs, entry.second.recipe);
    for (const auto& [ns, recipe] : byTime) {
        chosen.timesNs.push_back(ns);
        chosen.recipes.push_back(*recipe);
    }
    return chosen;
}

} // namespace ks
