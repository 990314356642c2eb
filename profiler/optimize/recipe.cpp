#include "profiler/optimize/recipe.h"

#include "model/run/params_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace ks {
namespace {

constexpr const char *kWarps = "num_warps", *kStages = "num_stages";
constexpr std::int64_t kMostWarps = 32, kMostStages = 6;
/// Two, since a block and its warps often gain only by growing together.
constexpr double kReach = 2;
/// Of a thread's elements, over the program's own. Such a config spills, and takes minutes to compile.
constexpr double kMostGrowth = 16;
/// The same over the leader's, for a product, whose sums already fill most of a thread's registers.
constexpr double kMostGrowthOfProduct = 2;

double numberIn(const Params& config, std::string_view name) {
    const Value* value = config.find(name);
    return value != nullptr ? numberOf(*value).value_or(1) : 1;
}

double doublings(const Params& from, const Params& to, std::string_view name) {
    return std::log2(numberIn(to, name) / numberIn(from, name));
}

} // namespace

const Recipe::Tile* Recipe::tileOf(const Params& config) const {
    const auto found = std::ranges::find_if(tiles, [&](const Tile& tile) { return config.includes(tile.blocks); });
    return found == tiles.end() ? nullptr : &*found;
}

std::vector<Params> Recipe::neighbours(const Params& centre) const {
    std::multimap<double, Params> byDistance;
    const auto addIfNear = [&](const Params& config, const Params& blocks) {
        double distance = std::abs(doublings(centre, config, kWarps)) +
                          std::abs(numberIn(config, kStages) - numberIn(centre, kStages));
        const Params& base = pipelines ? centre : own;
        double growth = -doublings(base, config, kWarps);
        for (const auto& block : blocks) {
            distance += std::abs(doublings(centre, config, block.first));
            growth += doublings(base, config, block.first);
        }
        if (!config.includes(blocks)) return; // A tile fixes warps or stages that the kernel takes as arguments.
        if (distance > 0 && distance <= kReach && growth <= std::log2(pipelines ? kMostGrowthOfProduct : kMostGrowth))
            byDistance.emplace(distance, config);
    };
    for (const Tile& tile : tiles) {
        Params config = centre;
        for (const auto& [name, size] : tile.blocks) config.set(name, size);
        for (std::int64_t warps = 1; warps <= kMostWarps; warps *= 2) {
            config.set(kWarps, warps);
            if (!pipelines) addIfNear(config, tile.blocks);
            for (std::int64_t stages = 1; pipelines && stages <= kMostStages; ++stages) {
                config.set(kStages, stages);
                addIfNear(config, tile.blocks);
            }
        }
    }
    std::vector<Params> found;
    for (auto& entry : byDistance) found.push_back(std::move(entry.second));
    if (centre.key() != own.key() || tiles.empty()) return found;
    // Other shapes of the same area may lie beyond a ridge that the descent would not cross.
    for (const Tile& tile : tiles) {
        Params config = own;
        double growth = 0;
        for (const auto& [name, size] : tile.blocks) {
            config.set(name, size);
            growth += doublings(own, config, name);
        }
        if (tile.blocks.size() == 2 && growth == 0 && config != own && std::ranges::count(found, config) == 0)
            found.push_back(std::move(config));
    }
    // Only the parameters that the search itself varies: the grid is known for no others.
    for (const Params& other : listed) {
        Params config = own;
        for (const auto& [name, value] : other) {
            if (name == kWarps || name == kStages || tiles.front().blocks.find(name) != nullptr)
                config.set(name, value);
        }
        if (tileOf(config) != nullptr && config != own && std::ranges::count(found, config) == 0)
            found.push_back(std::move(config));
    }
    return found;
}

Recipe readRecipe(const Path& workloadDirectory, std::size_t kernel) {
    const JsonNode root = JsonNode::read(workloadDirectory / fmt::format("kernels/{}.recipe.json", kernel));
    root.requireFormat("kernelscope-recipe", 1);
    Recipe recipe{.kernel = kernel,
                  .python = root["python"].text(),
                  .module = std::filesystem::absolute(workloadDirectory / root["module"].text()),
                  .match = root["match"].compact(),
                  .layout = root.textOr("layout"),
                  .isUsers = root.flagOr("users"),
                  .pipelines = root.flagOr("pipelines"),
                  .own = readParams(root["own"])};
    for (const JsonNode& node : root["tiles"].items()) {
        Recipe::Tile& tile = recipe.tiles.emplace_back(Recipe::Tile{readParams(node["blocks"])});
        const std::vector<JsonNode> extents = node["grid"].items();
        if (extents.size() != tile.grid.size()) node["grid"].expected("three extents");
        for (std::size_t axis = 0; axis < extents.size(); ++axis)
            tile.grid[axis] =
                static_cast<std::int32_t>(std::clamp<std::int64_t>(extents[axis].integer(), 0, INT32_MAX));
    }
    for (const JsonNode& node : root.itemsOf("listed")) recipe.listed.push_back(readParams(node));
    if (recipe.tileOf(recipe.own) == nullptr) root["tiles"].expected("the program's own block sizes among them");
    return recipe;
}

} // namespace ks
