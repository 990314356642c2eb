#include "model/core/text.h"
#include "model/io/runs/run_importers.h"
#include "model/run/params_json.h"

#include <algorithm>

namespace ks {
namespace {

/// Values are strings, to keep 64-bit integers whole.
std::optional<double> summaryValue(const JsonNode& state, std::string_view tag) {
    for (const JsonNode& summary : state.itemsOf("summaries")) {
        if (summary.textOr("tag") != tag) continue;
        for (const JsonNode& item : summary.itemsOf("data")) {
            if (item.textOr("name") == "value" && item.find("value"))
                return parseNumber(textOf(readValue(item["value"])));
        }
    }
    return std::nullopt;
}

Config readState(const JsonNode& state) {
    Params axes;
    for (const JsonNode& axis : state.itemsOf("axis_values"))
        axes.set(axis["name"].text(), parseValue(textOf(readValue(axis["value"]))));
    const double seconds = summaryValue(state, "nv/cold/time/gpu/mean").value_or(0);
    Config config = timedConfig(std::move(axes), seconds * 1e6, state.textOr("skip_reason", "it has no cold GPU time"));
    if (state.flagOr("is_skipped")) config.status = "skipped";
    if (!config.ok()) return config;
    config.spread.relativeDeviation = summaryValue(state, "nv/cold/time/gpu/stdev/relative");
    if (const auto count = summaryValue(state, "nv/cold/sample_size"))
        config.spread.count = static_cast<int>(std::clamp(*count, 0.0, 1e9));
    return config;
}

/// Nothing says which axes are shapes and which are choices. So each state is a case of its own, as NVBench's own
/// comparison has it: states that do different work are then never ranked against each other.
Run importNvbench(const ImportInput& input) {
    const JsonNode root = input.json();
    Run run{.tool = "NVBench", .timing = "NVBench's mean", .cache = "cold"};
    const std::vector<JsonNode> devices = root.itemsOf("devices");
    for (const JsonNode& device : devices) run.device += (run.device.empty() ? "" : " and ") + device.textOr("name");
    for (const JsonNode& benchmark : root["benchmarks"].items()) {
        for (const JsonNode& state : benchmark.itemsOf("states")) {
            Case& benchCase =
                run.cases.emplace_back(Case{.kernel = benchmark["name"].text(), .configs = {readState(state)}});
            if (devices.size() > 1) benchCase.dimensions.set("Device", state.integerIf("device").value_or(0));
            for (const auto& [name, value] : benchCase.configs.front().params) benchCase.dimensions.set(name, value);
            benchCase.shape = benchCase.dimensions.text();
        }
    }
    return run;
}

} // namespace

extern const FileFormat kNvbench{
    "NVBench's JSON", "*.json",
    [](Input& input) { return fitsJson(input, R"re((?s)"benchmarks"\s*:.*"(states|axes)"\s*:)re"); }, importNvbench};

} // namespace ks
