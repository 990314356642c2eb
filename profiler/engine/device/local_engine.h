#pragma once

#include "profiler/engine/device/cache_replay.h"
#include "profiler/engine/device/expected_outputs.h"
#include "profiler/engine/tuning/plan.h"

#include <list>

namespace ks {

/// Does the engine's work in this process, on whichever back end the factory gives.
class LocalEngine : public Engine {
public:
    using BackendFactory = std::function<std::unique_ptr<Backend>(const OpenRequest&)>;
    explicit LocalEngine(BackendFactory factory) : m_factory(std::move(factory)) {}

    DeviceInfo open(const OpenRequest& request, const WorkloadFiles& workload) override;
    Peaks measurePeaks(bool withFlops) override;
    void compile(const std::vector<Candidate>& candidates) override;
    void prepare(const Candidate& candidate) override;
    Checked check(const CheckRequest& request) override;
    Measured measure(const MeasureRequest& request) override;
    SampledStalls sampleStalls(const Candidate& candidate, double us) override;
    WholeResult runWhole(const WholeRequest& request) override;

private:
    /// A kernel and shape whose buffers are on the device.
    struct PreparedCase {
        std::size_t kernel = 0;
        Params shape;
        BufferSet buffers;
        std::vector<Buffer*> poisoned;
        ExpectedOutputs expected; ///< Empty without a reference.
        std::map<std::string, Plan> plans;
        std::unique_ptr<CacheReplay> replay; ///< Null where nothing is known of what ran before the kernel.

        std::size_t deviceBytes() const;
    };

    PlanContext context(const PreparedCase& prepared) {
        return {*m_backend, *m_binaries, *m_workload, prepared.buffers};
    }
    std::unique_ptr<PreparedCase> load(const Candidate& candidate);
    void releaseCases();
    const Plan& planOf(const Candidate& candidate, Checked& facts);
    void runReference(PreparedCase& prepared, const Candidate& candidate);
    void resetForCheck(PreparedCase& prepared, const Plan& plan);
    double launchAlone(const Plan& plan, double timeoutSeconds);
    static std::string checkGuards(const PreparedCase& prepared);

    BackendFactory m_factory;
    double m_timeoutSeconds = 0;
    bool m_revisitsCases = false;
    std::unique_ptr<Backend> m_backend;
    std::unique_ptr<Binaries> m_binaries;
    std::unique_ptr<DeviceComparison> m_comparison; ///< Null where outputs are compared on the host.
    std::shared_ptr<const Workload> m_workload;
    std::unique_ptr<PreparedCase> m_case;
    std::list<std::unique_ptr<PreparedCase>> m_setAside; ///< The one used last comes first.
    std::string m_downloaded; ///< Kept between checks: touching fresh pages costs more than the transfer.
};

} // namespace ks
