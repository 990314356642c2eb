#include "model/io/runs/run_file.h"

#include "model/core/text/text.h"
#include "model/io/runs/run_importers.h"
#include "model/io/runs/run_json.h"
#include "model/kernel/profile_json.h"
#include "model/run/ranking.h"

namespace ks {
namespace {

std::optional<int> smallInteger(const JsonNode& node, std::string_view key) {
    const auto value = node.integerIf(key);
    return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

std::vector<std::string> textsOf(const JsonNode& node, std::string_view key) {
    const auto list = node.find(key);
    return list ? list->texts() : std::vector<std::string>();
}

double readTime(const JsonNode& node) {
    if (node.number() < 0 || node.number() > 1e15) node.expected("a time in microseconds");
    return node.number();
}

std::vector<double> readTimes(const JsonNode& node, std::string_view key) {
    std::vector<double> times;
    for (const JsonNode& item : node.itemsOf(key)) times.push_back(readTime(item));
    return times;
}

KernelProfile readProfile(const JsonNode& node) try {
    return profileFromJson(Json::parse(node.compact()));
} catch (const Error& error) {
    node.fail(error.what());
}

Config readConfig(const JsonNode& node) {
    Config config{.name = node["name"].text(),
                  .params = readParams(node["params"]),
                  .lists = textsOf(node, "lists"),
                  .status = node["status"].text(),
                  .message = node.textOr("message"),
                  .baseline = node.flagOr("baseline"),
                  .verified = node.flagOr("verified"),
                  .chosen = node.flagOr("chosen"),
                  .samplesUs = readTimes(node, "samples_us"),
                  .droppedInRound = smallInteger(node, "dropped_in_round"),
                  .registers = smallInteger(node, "registers"),
                  .spills = smallInteger(node, "spills"),
                  .sharedBytes = smallInteger(node, "shared_bytes"),
                  .blocks = smallInteger(node, "blocks"),
                  .threads = smallInteger(node, "threads"),
                  .occupancyPercent = node.numberIf("occupancy_percent"),
                  .bytes = node.numberIf("bytes"),
                  .flops = node.numberIf("flops"),

                  .spread = {node.numberIf("stated_p20_us"), node.numberIf("stated_p80_us"),
                             node.numberIf("stated_relative_deviation"), smallInteger(node, "stated_count")}};
    for (std::size_t id = 0; id < allMetrics().size(); ++id) {
        if (const auto value = node.numberIf(allMetrics()[id].key))
            config.metrics.set({static_cast<MetricId>(id), *value});
    }
    for (const JsonNode& profile : node.itemsOf("profiles")) config.profiles.push_back(readProfile(profile));
    config.wrongOn = textsOf(node, "wrong_on");
    auto stated = node.find("stated_us");
    if (!stated && config.samplesUs.empty()) stated = node.find("median_us");
    if (stated) config.statedUs = readTime(*stated);
    return config;
}

WholeTiming readWhole(const JsonNode& node) {
    return {.shape = node.textOr("shape"),
            .times = smallInteger(node, "times").value_or(0),
            .passUs = readTimes(node, "pass_us"),
            .baselineUs = node.numberIf("baseline_us"),
            .peakBytes = node.numberIf("peak_bytes").value_or(0),
            .configs = textsOf(node, "configs"),
            .mismatches = textsOf(node, "mismatches"),
            .verified = node.flagOr("verified")};
}

Run readRun(const JsonNode& node) {
    node.requireFormat("kernelscope-run", kRunFormatVersion);
    Run run{.workload = node.textOr("workload"),
            .tool = node.textOr("tool"),
            .created = node.textOr("created"),
            .backend = node.textOr("backend"),
            .device = node.textOr("device"),
            .driver = node.textOr("driver"),
            .compiler = node.textOr("compiler"),
            .timing = node.textOr("timing"),
            .cache = node.textOr("cache"),
            .peakGbps = node.numberIf("peak_gbps"),
            .copyGbps = node.numberIf("copy_gbps"),
            .cancelled = node.flagOr("cancelled"),
            .warnings = textsOf(node, "warnings"),
            .guessedParameters = textsOf(node, "guessed_parameters")};
    if (const auto seconds = node.find("seconds")) {
        const auto part = [&](std::string_view key) { return seconds->numberIf(key).value_or(0); };
        run.seconds = {part("compiling"), part("checking"), part("measuring"), part("total"), part("preparing")};
    }
    for (const JsonNode& item : node["cases"].items()) run.cases.push_back(readCase(item));
    for (const JsonNode& item : node.itemsOf("whole")) run.whole.push_back(readWhole(item));
    return run;
}

} // namespace

std::string encodeCase(const Case& benchCase) { return dumpJson(caseAsJson(benchCase)); }

Case readCase(const JsonNode& node) {
    Case benchCase{.kernel = node["kernel"].text(),
                   .kind = node.textOr("kind"),
                   .hash = node.textOr("hash"),
                   .code = node.textOr("code_digest"),
                   .shape = node.textOr("shape"),
                   .dataTypes = textsOf(node, "data_types"),
                   .layout = node.textOr("layout"),
                   .reference = node.textOr("reference"),
                   .message = node.textOr("message"),
                   .cached = node.flagOr("cached"),
                   .clockMhz = smallInteger(node, "clock_mhz"),
                   .multiprocessors = smallInteger(node, "multiprocessors"),
                   .capability = smallInteger(node, "capability")};
    if (const auto dimensions = node.find("dimensions")) benchCase.dimensions = readParams(*dimensions);
    for (const JsonNode& item : node["configs"].items()) benchCase.configs.push_back(readConfig(item));
    return benchCase;
}

bool wouldSpoil(const Run& run, const Path& path) { return !hasWinner(run) && holdsAnything(path); }

void saveRun(const Run& run, const Path& path) {
    Json json = runAsJson(run);
    json["source"] = path.filename().string(); // Runs get shared, and a directory says nothing about one.
    // One config to a line: small enough to keep, and still fit for diff and grep.
    const std::string text = dumpJson(json);
    std::string lines;
    std::size_t copied = 0;
    for (std::size_t at = text.find("{\""); at != std::string::npos; at = text.find("{\"", at + 1)) {
        const std::string_view rest = std::string_view(text).substr(at);
        if (!rest.starts_with("{\"name\":") && !rest.starts_with("{\"kernel\":")) continue;
        lines.append(text, copied, at - copied).append("\n");
        copied = at;
    }
    writeAtomically(path, lines.append(text, copied).append("\n"));
}

Run readRunDocument(const JsonNode& root) {
    const auto runs = root.isObject() ? root.find("runs") : std::nullopt;
    if (runs && runs->items().size() != 1) runs->fail("expected exactly one run");
    return readRun(runs ? runs->items().front() : root);
}

extern constexpr FileFormat kOwnRun{
    "a benchmark run of Kernelscope's", "*.json",
    [](Input& input) {
        return fitIf(contains(input.textHead(), "\"kernelscope-run\"") ||
                     contains(input.textHead(), "\"tied_with_best\""));
    },
    +[](const ImportInput& input) { return readRunDocument(JsonNode::parse(input.text, input.path)); }};

} // namespace ks
