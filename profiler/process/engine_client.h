#pragma once

#include "profiler/engine/engine.h"
#include "profiler/process/launcher.h"

#include <memory>
#include <stop_token>

namespace ks {

class EngineConnection;

/// Drives the engine in a child process, since a GPU fault poisons the process that caused it. After a crash, a
/// fault or a missed deadline a request throws EngineFault, and the next one starts a new child.
/// Any request throws Cancelled soon after `stop` is requested.
class EngineClient : public Engine {
public:
    explicit EngineClient(std::stop_token stop = {}, Launcher launcher = {});
    ~EngineClient() override;

    DeviceList listDevices();

    DeviceInfo open(const OpenRequest& request, const WorkloadFiles& workload) override;
    void close() override;
    Peaks measurePeaks(bool withFlops) override;
    void compile(const std::vector<Candidate>& candidates) override;
    void prepare(const Candidate& candidate) override;
    Checked check(const CheckRequest& request) override;
    Measured measure(const MeasureRequest& request) override;
    SampledStalls sampleStalls(const Candidate& candidate, double us) override;
    WholeResult runWhole(const WholeRequest& request) override;
    CounterReport collectCounters(const std::vector<Candidate>& candidates) override;
    /// Lets the engine, and the program that launched it, end in their own time.
    void finish(double seconds);

private:
    /// A live child, with the device open if it was before.
    EngineConnection& connection();
    DeviceInfo sendOpen(EngineConnection& child);

    std::stop_token m_stop;
    Launcher m_launcher;
    std::unique_ptr<EngineConnection> m_connection;
    std::optional<OpenRequest> m_open;
    WorkloadFiles m_workload;
};

/// Throws DeviceError, with `advice` after the reason, if the engine has none.
void requireGpu(EngineClient& engine, std::string_view advice = {});

} // namespace ks
