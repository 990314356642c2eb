#include "profiler/optimize/winners_module.h"

#include "model/core/error.h"
#include "model/core/json.h"
#include "model/run/params_json.h"
#include "profiler/record/recording.h"

namespace ks {

std::string winnersModule(const std::vector<AppliedConfig>& configs) {
    constexpr std::string_view kEmptyList = "r'''[]'''";
    std::string list;
    for (const auto& [kernel, recipe, config] : configs) {
        Json match = Json::parse(recipe->match);
        // Warps and stages cannot change which elements a launch covers, so they hold for any integers.
        if (recipe->tileOf(config) == recipe->tileOf(recipe->own)) match.erase("integers");
        list += list.empty() ? "\n" : ",\n";
        for (const char letter : dumpJson({{"kernel", kernel}, {"config", config}, {"match", match}}))
            list += letter == '\'' ? std::string(R"(\u0027)") : std::string(1, letter); // No name can end the string.
    }
    const Path source = pythonDirectory() / "kernelscope_export/winners.py";
    std::string text = readFile(source);
    const std::size_t place = text.find(kEmptyList);
    if (place == std::string::npos) throw Error("{}: has no place for the winners", source.string());
    return text.replace(place, kEmptyList.size(), fmt::format("r'''[{}\n]'''", list));
}

std::vector<std::string> applyingEnvironment(const Path& module) {
    return {fmt::format("{}={}", kApplyVariable, std::filesystem::absolute(module).string()),
            "PYTHONPATH=" + pythonPathWithHooks()};
}

} // namespace ks
