#pragma once

#include "profiler/engine/device/binaries.h"
#include "profiler/engine/device/buffers.h"

namespace ks {

/// A candidate with every expression evaluated and every function loaded: ready to launch again and again.
struct Plan {
    struct View {
        Buffer* buffer = nullptr;
        Access access = Access::In;
        std::int64_t offset = 0;
        std::vector<std::int64_t> shape, strides;
        Region span; ///< From its first element to its last.
    };
    struct Step {
        Launch launch;
        const LaunchSpec* spec = nullptr;
        std::vector<std::optional<View>> views; ///< One for each argument; nothing for a scalar.
        std::optional<double> bytes;
    };

    std::vector<Step> steps;
    std::optional<GemmCall> gemm;
    std::vector<Buffer*> restored; ///< Before every run.
    std::vector<Region> zeroed;    ///< Likewise.
    std::vector<Region> touched;
    std::vector<Buffer*> written;
    std::shared_ptr<DeviceAllocation> scratch; ///< Of a late binary, whose grid decides its size.

    std::optional<CompileJob> job;
    Checked facts; ///< Its resources, bytes and FLOPs.

    void zero(Backend& backend) const;
    /// Undoes the last run's effect on in-out arguments and accumulators.
    void reset(Backend& backend) const;
    void run(Backend& backend) const;
};

struct PlanContext {
    Backend& backend;
    Binaries& binaries;
    const Workload& workload;
    const BufferSet& buffers;
};

/// Nothing for a baseline. Throws Error.
std::optional<CompileJob> compileJobFor(const Workload& workload, const Candidate& candidate,
                                        const DeviceLimits& limits);

/// Throws Rejection. `facts` gets what is known by then.
Plan makePlan(const PlanContext& context, const Candidate& candidate, Checked& facts);

/// The reference's plan. One that shares the kernel's source is built with the first config that compiles.
Plan makeReferencePlan(const PlanContext& context, Candidate candidate);

} // namespace ks
