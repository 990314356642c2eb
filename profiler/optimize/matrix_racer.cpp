#include "profiler/optimize/matrix_racer.h"

#include "model/core/text/text.h"
#include "model/io/runs/run_file.h"
#include "profiler/optimize/child_output.h"
#include "profiler/record/python_hooks.h"

namespace ks {
namespace {

/// A template seldom gains a fifth, so a smaller product could not show in the step.
constexpr double kLeastShareOfStep = 0.01;
/// A launch through Triton costs the host more, and the cache was colder in the race than it is in a step.
constexpr double kLeastTemplateGain = 0.03;

std::string cacheKeyOf(const Json& product) {
    return fmt::format("{}|{}|{}|{:.2g}", KERNELSCOPE_VERSION, dumpJson(product["match"]), dumpJson(product["scalars"]),
                       product.value("fusable_bytes", 0.0) / product["calls"].get<double>());
}

RacedProduct readRace(std::string_view line, const Json& product, double steps) {
    const JsonNode answer = JsonNode::parse(std::string(line), "the race of matrix products");
    RacedProduct raced{.race = readCase(answer["case"]),
                       .match = dumpJson(product["match"]),
                       .callsInStep = product["calls"].get<double>() / steps,
                       .isSettled = answer.flagOr("settled")};
    const std::vector<Config>& configs = raced.race.configs;
    if (configs.size() < 2 || !configs[1].ok()) return raced;
    const Distribution library = describe(configs[0].samplesUs), best = describe(configs[1].samplesUs);
    const double fusedUs = answer.numberIf("fused_us").value_or(0);
    raced.fuses = fusedUs > 0;
    if (best.high < library.low + fusedUs && best.median <= (1 - kLeastTemplateGain) * (library.median + fusedUs))
        raced.winner = {configs[1].params, library.median + fusedUs, best.median};
    return raced;
}

} // namespace

void MatrixRacer::start(const std::string& python) {
    m_server.emplace(std::vector<std::string>{python, pythonDirectory() / "matrix_server.py"},
                     Subprocess::Options{.ownGroup = true, .diesWithUs = true});
}

std::string MatrixRacer::ask(const Json& job, const std::stop_token& stop, const std::function<void()>& meanwhile,
                             std::string& problem) {
    sendTo(*m_server, dumpJson(job) + '\n');
    ChildOutput all;
    while (std::cmp_less(std::ranges::count(all.output, '\n'), job["products"].size())) {
        if (stop.stop_requested()) throw Cancelled();
        meanwhile();
        const std::optional<int> status = m_server->wait(0);
        const ChildOutput received = readOutput(*m_server);
        all.output += received.output;
        all.errors += received.errors;
        if (!status || !received.output.empty() || !received.errors.empty()) continue;
        problem = fmt::format("The process that races matrix products {}: {}", describeExit(*status),
                              split(trimmed(all.errors), '\n').back());
        break;
    }
    m_server.reset();
    return all.output.substr(0, all.output.rfind('\n') + 1);
}

MatrixRacer::Result MatrixRacer::race(const Request& request, const std::stop_token& stop,
                                      const std::function<void()>& meanwhile) {
    const Path list = request.directory / "products.json";
    if (!m_server || request.steps == 0 || !holdsAnything(list)) return {};
    Result result;
    std::map<std::string, Json> unknown;
    for (Json product : Json::parse(readFile(list))) {
        if (const auto earlier = request.options.usesCache ? m_cache.find(cacheKeyOf(product)) : std::nullopt) {
            result.products.push_back(readRace(*earlier, product, request.steps));
            result.products.back().isRemembered = true;
            continue;
        }
        product["least_us"] = kLeastShareOfStep * request.stepNs / 1e3 * request.steps / product["calls"].get<double>();
        unknown[product["name"].get<std::string>()] = product;
    }
    Json job{{"directory", std::filesystem::absolute(request.directory).string()},
             {"seconds", request.options.budgetSeconds},
             {"products", Json::array()}};
    for (const auto& entry : unknown) job["products"].push_back(entry.second);
    const std::string answers = unknown.empty() ? "" : ask(job, stop, meanwhile, result.problem);
    for (const std::string_view line : split(answers, '\n')) {
        if (line.empty()) continue;
        const Json& product = unknown.at(Json::parse(line)["name"].get<std::string>());
        const RacedProduct& raced = result.products.emplace_back(readRace(line, product, request.steps));
        // One that was too small to race may not be so in another program.
        if (raced.isSettled && raced.race.configs.size() > 1) m_cache.store(cacheKeyOf(product), std::string(line));
    }
    return result;
}

} // namespace ks
