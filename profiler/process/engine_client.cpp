#include "profiler/process/engine_client.h"

#include "model/core/locations.h"
#include "profiler/process/engine_connection.h"

namespace ks {

EngineClient::EngineClient(std::stop_token stop) : m_stop(std::move(stop)) {}
EngineClient::~EngineClient() = default;

EngineConnection& EngineClient::connection() {
    if (m_connection && m_connection->isAlive()) return *m_connection;
    m_connection.reset();
    try {
        auto child = std::make_unique<EngineConnection>(
            std::vector<std::string>{programDirectory() / "kernelscope", "engine"}, events, m_stop);
        if (m_open) sendOpen(*child);
        m_connection = std::move(child);
    } catch (const EngineFault& fault) {
        throw DeviceError("the engine could not start: {}", fault.what()); // No config is to blame.
    }
    return *m_connection;
}

DeviceInfo EngineClient::sendOpen(EngineConnection& child) {
    for (const auto& [name, contents] : m_workload.contents) child.request("file", name, contents);
    return child.request("open", {{"origin", m_workload.origin}, {"options", *m_open}}, m_workload.text);
}

DeviceList EngineClient::listDevices() { return connection().request("devices", {}); }

DeviceInfo EngineClient::open(const OpenRequest& request, const WorkloadFiles& workload) {
    if (std::exchange(m_open, std::nullopt)) m_connection.reset(); // CUPTI serves one device's run in a process.
    EngineConnection& child = connection();
    m_open = request;
    m_workload = workload;
    return sendOpen(child);
}

Peaks EngineClient::measurePeaks(bool withFlops) { return connection().request("peaks", withFlops); }
void EngineClient::compile(const std::vector<Candidate>& candidates) { connection().request("compile", candidates); }
void EngineClient::prepare(const Candidate& candidate) { connection().request("prepare", candidate); }
Checked EngineClient::check(const CheckRequest& request) { return connection().request("check", request); }
Measured EngineClient::measure(const MeasureRequest& request) { return connection().request("measure", request); }
WholeResult EngineClient::runWhole(const WholeRequest& request) { return connection().request("whole", request); }

} // namespace ks
