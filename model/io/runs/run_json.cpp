#include "model/io/runs/run_json.h"

#include "model/io/runs/run_file.h"
#include "model/kernel/profile_json.h"
#include "model/run/ranking.h"

#include <cmath>

namespace ks {
namespace {

/// Times are exact to the nanosecond; interpolated quantiles would otherwise print seventeen digits.
std::optional<double> rounded(std::optional<double> us) {
    return us ? std::optional(std::round(*us * 1e3) / 1e3) : std::nullopt;
}

std::optional<double> rate(std::optional<double> amount, std::optional<double> us, double unit) {
    return amount && us > 0 ? std::optional(*amount / *us * 1e6 / unit) : std::nullopt;
}

Json configAsJson(const Config& config, const Standing& standing) {
    const auto figure = [&](double Distribution::* member, bool known) {
        return rounded(known ? std::optional((*standing.samples).*member) : std::nullopt);
    };
    const bool sampled = standing.samples.has_value();
    Json json = {{"name", config.name},
                 {"params", config.params},
                 {"status", config.status},
                 {"message", config.message},
                 {"median_us", rounded(standing.medianUs)},
                 {"tied_with_best", standing.tiedWithBest},
                 {"verified", config.verified},
                 {"baseline", config.baseline},
                 {"chosen", config.chosen},
                 {"lists", config.lists},
                 {"min_us", figure(&Distribution::min, sampled)},
                 {"p10_us", figure(&Distribution::p10, sampled)},
                 {"p25_us", figure(&Distribution::p25, sampled)},
                 {"p75_us", figure(&Distribution::p75, sampled)},
                 {"p90_us", figure(&Distribution::p90, sampled)},
                 {"max_us", figure(&Distribution::max, sampled)},
                 {"mean_us", figure(&Distribution::mean, sampled)},
                 {"ci_low_us", figure(&Distribution::low, standing.hasInterval())},
                 {"ci_high_us", figure(&Distribution::high, standing.hasInterval())},
                 {"bytes", config.bytes},
                 {"flops", config.flops},
                 {"gbps", rate(config.bytes, standing.medianUs, 1e9)},
                 {"tflops", rate(config.flops, standing.medianUs, 1e12)},
                 {"registers", config.registers},
                 {"spills", config.spills},
                 {"shared_bytes", config.sharedBytes},
                 {"blocks", config.blocks},
                 {"threads", config.threads},
                 {"occupancy_percent", config.occupancyPercent},
                 {"dropped_in_round", config.droppedInRound}};
    for (std::size_t id = 0; id < allMetrics().size(); ++id) {
        if (*allMetrics()[id].counterNames != '\0' || config.metrics.value(id))
            json[allMetrics()[id].key] = config.metrics.value(id);
    }
    json.update({{"stated_us", config.statedUs},
                 {"stated_p20_us", config.spread.lowUs},
                 {"stated_p80_us", config.spread.highUs},
                 {"stated_relative_deviation", config.spread.relativeDeviation},
                 {"stated_count", config.spread.count},
                 {"wrong_on", config.wrongOn},
                 {"samples_us", config.samplesUs}});
    for (const KernelProfile& profile : config.profiles) json["profiles"].push_back(profileAsJson(profile));
    return json;
}

Json wholeAsJson(const WholeTiming& whole) {
    const auto medianUs = whole.passUs.empty() ? std::nullopt : std::optional(describe(whole.passUs).median);
    return {{"shape", whole.shape},
            {"median_us", rounded(medianUs)},
            {"times", whole.times},
            {"repeat", whole.passUs.size()},
            {"pass_us", whole.passUs},
            {"baseline_us", whole.baselineUs},
            {"ratio_to_baseline", medianUs && whole.baselineUs ? Json(*medianUs / *whole.baselineUs) : Json()},
            {"peak_bytes", whole.peakBytes},
            {"configs", whole.configs},
            {"verified", whole.verified},
            {"mismatches", whole.mismatches}};
}

} // namespace

Json caseAsJson(const Case& benchCase) {
    const Ranking ranking = rankConfigs(benchCase);
    Json configs = Json::array();
    for (std::size_t i = 0; i < benchCase.configs.size(); ++i)
        configs.push_back(configAsJson(benchCase.configs[i], ranking.standings[i]));
    Json json = {{"kernel", benchCase.kernel},
                 {"shape", benchCase.shape},
                 {"best", ranking.best ? Json(benchCase.configs[*ranking.best].params) : Json()},
                 {"best_name", ranking.best ? Json(benchCase.configs[*ranking.best].name) : Json()},
                 {"best_us", ranking.best ? rounded(ranking.standings[*ranking.best].medianUs) : std::nullopt},
                 {"kind", benchCase.kind},
                 {"hash", benchCase.hash},
                 {"code_digest", benchCase.code},
                 {"dimensions", benchCase.dimensions},
                 {"data_types", benchCase.dataTypes},
                 {"layout", benchCase.layout},
                 {"reference", benchCase.reference},
                 {"message", benchCase.message},
                 {"cached", benchCase.cached},
                 {"clock_mhz", benchCase.clockMhz},
                 {"multiprocessors", benchCase.multiprocessors},
                 {"capability", benchCase.capability}};
    json["configs"] = std::move(configs);
    return json;
}

Json runHeadAsJson(const Run& run) {
    Json json = {{"format", "kernelscope-run"},
                 {"version", kRunFormatVersion},
                 {"source", run.source},
                 {"workload", run.workload},
                 {"tool", run.tool},
                 {"created", run.created},
                 {"backend", run.backend},
                 {"device", run.device},
                 {"driver", run.driver},
                 {"compiler", run.compiler},
                 {"timing", run.timing},
                 {"cache", run.cache},
                 {"peak_gbps", run.peakGbps},
                 {"copy_gbps", run.copyGbps},
                 {"cancelled", run.cancelled},
                 {"warnings", run.warnings},
                 {"guessed_parameters", run.guessedParameters},
                 {"seconds",
                  {{"compiling", run.seconds.compiling},
                   {"preparing", run.seconds.preparing},
                   {"checking", run.seconds.checking},
                   {"measuring", run.seconds.measuring},
                   {"total", run.seconds.total}}},
                 {"whole", Json::array()}};
    for (const WholeTiming& whole : run.whole) json["whole"].push_back(wholeAsJson(whole));
    return json;
}

Json runAsJson(const Run& run) {
    Json json = runHeadAsJson(run);
    json["cases"] = Json::array();
    for (const Case& benchCase : run.cases) json["cases"].push_back(caseAsJson(benchCase));
    return json;
}

} // namespace ks
