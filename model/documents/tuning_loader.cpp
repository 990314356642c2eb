#include "model/documents/tuning_loader.h"

#include "model/core/text/json.h"
#include "model/io/runs/run_import.h"
#include "model/run/params_json.h"

namespace ks {
namespace {

using Seconds = Optimization::Seconds;

constexpr std::pair<const char*, std::size_t Optimization::*> kStoredCounts[] = {
    {"kernels_searched", &Optimization::kernelsSearched},
    {"kernels_remembered", &Optimization::kernelsRemembered},
    {"kernels_left", &Optimization::kernelsLeft},
    {"configs_tried", &Optimization::configsTried}};
constexpr std::pair<const char*, double Seconds::*> kStoredSeconds[] = {
    {"recording", &Seconds::recording},   {"exporting", &Seconds::exporting},
    {"searching", &Seconds::searching},   {"checking", &Seconds::checking},
    {"confirming", &Seconds::confirming}, {"racing_products", &Seconds::racingProducts}};

Json encodeStepTimes(const StepTimes& times) {
    const auto encode = [](const Distribution& ns) {
        return Json{{"median", ns.median}, {"low", ns.low}, {"high", ns.high}};
    };
    return {{"whole_ns", encode(times.wholeNs)}, {"busy_ns", encode(times.busyNs)}, {"waiting_ns", times.waitingNs}};
}

StepTimes readStepTimes(const JsonNode& node) {
    const auto read = [](const JsonNode& ns) {
        return Distribution{.median = ns["median"].number(), .low = ns["low"].number(), .high = ns["high"].number()};
    };
    return {read(node["whole_ns"]), read(node["busy_ns"]), node["waiting_ns"].number()};
}

Json encodeGain(const KernelGain& gain) {
    Json changes = Json::array();
    for (const KernelGain::Change& change : gain.changes)
        changes.push_back({{"own", change.own}, {"winner", change.winner}, {"is_users", change.isUsers}});
    return {{"name", gain.name},
            {"changes", std::move(changes)},
            {"before_ns", gain.beforeNs},
            {"predicted_ns", gain.predictedNs},
            {"measured_ns", gain.measuredNs},
            {"confirmed", gain.isConfirmed}};
}

KernelGain readGain(const JsonNode& node) {
    KernelGain gain{.name = node["name"].text(),
                    .beforeNs = node["before_ns"].number(),
                    .predictedNs = node["predicted_ns"].number(),
                    .measuredNs = node.numberIf("measured_ns"),
                    .isConfirmed = node["confirmed"].boolean()};
    for (const JsonNode& change : node["changes"].items())
        gain.changes.push_back({readParams(change["own"]), readParams(change["winner"]), change.flagOr("is_users")});
    if (gain.changes.empty()) node["changes"].expected("at least one change");
    return gain;
}

Optimization readOptimization(const JsonNode& node, const Path& directory) {
    Optimization result{.directory = directory,
                        .before = readStepTimes(node["before"]),
                        .areRunsUnrecorded = node.flagOr("unrecorded"),
                        .predictedStepSavingNs = node.numberIf("predicted_saving_ns"),
                        .templatesSavingNs = node.numberIf("templates_saving_ns"),
                        .warnings = node["warnings"].texts()};
    if (const auto reruns = node.find("reruns")) result.reruns = reruns->texts();
    if (const auto paired = node.find("paired"))
        result.paired = {
            static_cast<std::size_t>(std::max<std::int64_t>(0, (*paired)["count"].integer())),
            (*paired)["own_ns"].number(),
            (*paired)["saving_ns"].number(),
            (*paired)["margin_ns"].number(),
            static_cast<std::size_t>(std::max<std::int64_t>(1, paired->integerIf("steps_in_turn").value_or(1))),
            paired->flagOr("throttled")};
    if (const auto after = node.find("after")) result.after = readStepTimes(*after);
    for (const JsonNode& gain : node["kernels"].items()) result.gains.push_back(readGain(gain));
    for (const auto& [name, reason] : node["skipped"].members()) result.skipped[name] = reason.text();
    for (const auto& [key, member] : kStoredCounts) result.*member = std::max<std::int64_t>(0, node[key].integer());
    for (const auto& [key, member] : kStoredSeconds) result.seconds.*member = node["seconds"].numberIf(key).value_or(0);
    return result;
}

} // namespace

Json encodeOptimization(const Optimization& result) {
    Json json{{"before", encodeStepTimes(result.before)},
              {"after", result.after ? encodeStepTimes(*result.after) : Json()},
              {"unrecorded", result.areRunsUnrecorded},
              {"predicted_saving_ns", result.predictedStepSavingNs},
              {"templates_saving_ns", result.templatesSavingNs},
              {"reruns", result.reruns},
              {"kernels", Json::array()},
              {"skipped", result.skipped},
              {"warnings", result.warnings}};
    if (const auto& paired = result.paired)
        json["paired"] = {{"count", paired->count},
                          {"own_ns", paired->ownNs},
                          {"saving_ns", paired->savingNs},
                          {"margin_ns", paired->marginNs},
                          {"steps_in_turn", paired->stepsInTurn},
                          {"throttled", paired->isThrottled}};
    for (const KernelGain& gain : result.gains) json["kernels"].push_back(encodeGain(gain));
    for (const auto& [key, member] : kStoredCounts) json[key] = result.*member;
    for (const auto& [key, member] : kStoredSeconds) json["seconds"][key] = result.seconds.*member;
    return json;
}

TuningResult loadTuning(const Path& directory) {
    const JsonNode state = JsonNode::read(directory / kOptimizeStateFile);
    state.requireFormat(kOptimizeFormat, kOptimizeVersion);
    std::optional<Optimization> result;
    if (const auto stored = state.find("result")) result = readOptimization(*stored, directory);
    // A run that searched nothing leaves the search of an earlier one.
    const bool hasSearched = !result || result->kernelsSearched + result->kernelsRemembered > 0;
    Run search = hasSearched && holdsAnything(directory / kSearchFile) ? importRun(directory / kSearchFile) : Run();
    return tuningResultOf(directory, std::move(result), std::move(search));
}

} // namespace ks
