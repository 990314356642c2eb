#include "profiler/optimize/config_compiler.h"

#include "model/core/text/text.h"
#include "model/io/workloads/workload_exports.h"
#include "model/run/params_json.h"
#include "profiler/optimize/child_output.h"
#include "profiler/record/python_hooks.h"

namespace ks {

void ConfigCompiler::send(const std::string& python, const Json& job) {
    if (!m_server) {
        m_server.emplace(std::vector<std::string>{python, pythonDirectory() / "compile_server.py"},
                         Subprocess::Options{.ownGroup = true, .diesWithUs = true});
    }
    sendTo(*m_server, dumpJson(job) + '\n'); // If it has ended, take() says why.
}

void ConfigCompiler::start(const std::string& python) { send(python, Json::object()); }

void ConfigCompiler::warmUp(const Recipe& recipe) { send(recipe.python, {{"module", recipe.module.string()}}); }

void ConfigCompiler::submit(const Recipe& recipe, const Params& config) {
    const Recipe::Grid& grid = recipe.tileOf(config)->grid;
    const std::string output = m_binaries.path() / fmt::format("{}.bin", m_submitted);
    m_pending[m_submitted] = {recipe.kernel, config, {output, {grid[0], grid[1], grid[2]}}};
    send(recipe.python,
         {{"id", m_submitted++}, {"module", recipe.module.string()}, {"config", config}, {"output", output}});
}

void ConfigCompiler::readAnswers(const std::stop_token& stop) {
    constexpr std::size_t kMostComplaints = 2000;
    if (stop.stop_requested()) throw Cancelled();
    const bool hasEnded = m_server->wait(0).has_value();
    const ChildOutput received = readOutput(*m_server);
    m_answers += received.output;
    m_complaints += received.errors;
    m_complaints.erase(0, m_complaints.size() - std::min(m_complaints.size(), kMostComplaints));
    if (hasEnded && received.output.empty())
        throw DeviceError("the process that compiles configs {}: {}", describeExit(*m_server->wait(0)),
                          trimmed(m_complaints));
}

ConfigCompiler::Compiled ConfigCompiler::take(const std::stop_token& stop) {
    for (;;) {
        while (!contains(m_answers, "\n")) readAnswers(stop);
        const std::size_t end = m_answers.find('\n');
        const Json answer = Json::parse(m_answers.substr(0, end), nullptr, false);
        m_answers.erase(0, end + 1);
        auto entry = m_pending.extract(answer.contains("id") ? answer["id"].get<std::size_t>() : SIZE_MAX);
        if (entry.empty()) continue; // What a user's start-up file prints.
        Compiled& compiled = entry.mapped();
        compiled.failure = answer.value("failure", "");
        compiled.binary.threads = answer.value("threads", 0);
        compiled.binary.sharedBytes = answer.value("shared", 0);
        compiled.binary.scratchBytes = answer.value("scratch", std::size_t{0});
        for (const Json& layout : answer.value("tensor_maps", Json::array()))
            compiled.binary.tensorMaps.push_back(readTensorMap(JsonNode::parse(dumpJson(layout), "the compiler")));
        return std::move(compiled);
    }
}

} // namespace ks
