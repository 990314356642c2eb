#include "profiler/process/engine_client.h"

#include "model/core/scope_exit.h"
#include "model/core/text/text.h"
#include "profiler/process/engine_connection.h"

#include <utility>

namespace ks {

EngineClient::EngineClient(std::stop_token stop, Launcher launcher)
    : m_stop(std::move(stop)), m_launcher(std::move(launcher)) {}
EngineClient::~EngineClient() = default;

EngineConnection& EngineClient::connection() {
    if (m_connection && m_connection->isAlive()) return *m_connection;
    m_connection.reset();
    try {
        auto child = std::make_unique<EngineConnection>(m_launcher, events, m_stop);
        child->readData = [this](const std::string& key) {
            // Whatever answers at the other end gets the workload's files, and no others.
            if (!m_workload.data.contains(key)) throw Error("the workload has no file {}", key);
            return m_workload.readData(key);
        };
        if (m_open) sendOpen(*child);
        m_connection = std::move(child);
    } catch (const EngineFault& fault) {
        throw DeviceError("the engine could not start: {}", fault.what()); // No config is to blame.
    }
    return *m_connection;
}

DeviceInfo EngineClient::sendOpen(EngineConnection& child) {
    for (const auto& [name, contents] : m_workload.contents) child.request("file", name, contents);
    Json with = {{"origin", m_workload.origin}, {"options", *m_open}, {"data", m_workload.data}};
    // JSON cannot carry every path; the data then goes through the pipe, as it does to another machine.
    if (m_launcher.isLocal() && isValidUtf8(m_workload.dataDirectory))
        with["data_directory"] = m_workload.dataDirectory;
    return child.request("open", with, m_workload.text);
}

DeviceList EngineClient::listDevices() { return connection().request("devices", {}); }

DeviceInfo EngineClient::open(const OpenRequest& request, const WorkloadFiles& workload) {
    if (std::exchange(m_open, std::nullopt)) m_connection.reset(); // CUPTI serves one device's run in a process.
    EngineConnection& child = connection();
    m_open = request;
    m_workload = workload;
    return sendOpen(child);
}

void EngineClient::close() {
    m_open.reset();
    m_connection.reset();
}

Peaks EngineClient::measurePeaks(bool withFlops) { return connection().request("peaks", withFlops); }
void EngineClient::compile(const std::vector<Candidate>& candidates) { connection().request("compile", candidates); }
void EngineClient::prepare(const Candidate& candidate) { connection().request("prepare", candidate); }
Checked EngineClient::check(const CheckRequest& request) { return connection().request("check", request); }
Measured EngineClient::measure(const MeasureRequest& request) { return connection().request("measure", request); }
WholeResult EngineClient::runWhole(const WholeRequest& request) { return connection().request("whole", request); }

SampledStalls EngineClient::sampleStalls(const Candidate& candidate, double us) {
    return connection().request("stalls", {{"candidate", candidate}, {"us", us}});
}

CounterReport EngineClient::collectCounters(const std::vector<Candidate>& candidates) {
    CounterReport counted;
    events.onFile = [&](const std::string&, std::string_view bytes) { counted.report = bytes; };
    const ScopeExit stopListening([&] { events = {}; });
    const Json result = connection().request("counters", candidates);
    counted.csv = result.at("csv");
    counted.launches = result.at("launches").get<std::vector<int>>();
    return counted;
}

void EngineClient::finish(double seconds) {
    if (m_connection) m_connection->close(seconds);
}

void requireGpu(EngineClient& engine, std::string_view advice) {
    const std::string whyNoGpu = engine.listDevices().whyNoGpu;
    if (!whyNoGpu.empty()) throw DeviceError("no usable GPU: {}{}", whyNoGpu, advice);
}

} // namespace ks
