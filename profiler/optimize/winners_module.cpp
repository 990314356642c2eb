#include "profiler/optimize/winners_module.h"

#include "model/core/error.h"
#include "model/run/params_json.h"
#include "profiler/record/python_hooks.h"

#include <algorithm>

namespace ks {
namespace {

constexpr std::string_view kListOpening = "json.loads(r'''", kListClosing = "'''";

/// Where the list stands in a module's text, and its length.
std::pair<std::size_t, std::size_t> placeOfList(const std::string& text, const Path& module) {
    const std::size_t opening = text.find(kListOpening), begin = opening + kListOpening.size();
    const std::size_t end = opening == std::string::npos ? opening : text.find(kListClosing, begin);
    if (end == std::string::npos) throw Error("{}: has no list of winners as `optimize` writes it", module.string());
    return {begin, end - begin};
}

bool isWinner(const Json& winner) {
    return winner.is_object() && winner.value("config", Json()).is_object() &&
           winner.value("match", Json()).contains("source");
}

} // namespace

Json listOfWinners(const std::vector<AppliedConfig>& configs) {
    Json winners = Json::array();
    for (const auto& [kernel, match, config] : configs)
        winners.push_back({{"kernel", kernel}, {"config", config}, {"match", Json::parse(match)}});
    return winners;
}

Json readWinners(const Path& module) {
    const std::string text = readFile(module);
    const auto [begin, length] = placeOfList(text, module);
    Json winners = Json::parse(text.substr(begin, length), nullptr, false);
    if (!winners.is_array() || !std::all_of(winners.begin(), winners.end(), isWinner))
        throw Error("{}: its list of winners is damaged; run `kernelscope optimize` again", module.string());
    return winners;
}

std::string winnersModule(const Json& winners) {
    std::string list;
    for (const Json& winner : winners) {
        list += list.empty() ? "\n" : ",\n";
        for (const char letter : dumpJson(winner))
            list += letter == '\'' ? std::string(R"(\u0027)") : std::string(1, letter); // No name can end the string.
    }
    const Path source = pythonDirectory() / "kernelscope_export/winners.py";
    std::string text = readFile(source);
    const auto [begin, length] = placeOfList(text, source);
    return text.replace(begin, length, fmt::format("[{}\n]", list));
}

std::vector<std::string> applyingEnvironment(const Path& module) {
    return {fmt::format("{}={}", kApplyVariable, std::filesystem::absolute(module).string()),
            "PYTHONPATH=" + pythonPathWithHooks()};
}

} // namespace ks
