#pragma once

#include "model/run/run.h"
#include "profiler/engine/device/backend.h"

namespace ks {

struct OpenRequest {
    std::string backend;
    int device = 0;
    bool useEventTimer = false;
    double timeoutSeconds = 10; ///< For one launch.
    /// A GPU always does. A wrong output is then told by its first bad element, not by its worst.
    bool comparesOnDevice = false;
    bool revisitsCases = false; ///< Their data then stays on the device, as far as there is room.
    bool samplesStalls = false; ///< Kernels are then compiled with lines, and sampleStalls() can be used.
};

struct DeviceList {
    std::vector<DeviceInfo> devices; ///< GPUs first, the CPU last.
    std::string whyNoGpu;            ///< One sentence; empty when there is one.
};

struct Peaks {
    std::optional<double> copyGbps;
    std::optional<double> tflops;
    std::string tflopsMethod;
};

/// A config of an exported kernel that was compiled after the export. It takes the arguments of the program's own.
struct LateBinary {
    std::string file; ///< On the engine's machine.
    std::array<std::int64_t, 3> grid{1, 1, 1};
    int threads = 0, sharedBytes = 0;
    std::vector<TensorMapLayout> tensorMaps; ///< For each of its TMA descriptors, in order.
    /// For each block. Triton takes the pointer to such memory as its last argument but one.
    std::size_t scratchBytes = 0;
};

/// One way of running one kernel on one shape.
struct Candidate {
    enum class Kind { Config, Reference, Baseline };

    std::size_t kernel = 0;
    Params shape;
    Params config;
    Kind kind = Kind::Config;
    std::optional<LateBinary> binary;
};

struct CheckRequest {
    Candidate candidate;
    std::optional<int> maxSpills;
    bool dumpArguments = false;
    bool dumpBinary = false;
    bool underProfiler = false; ///< The engine runs under Nsight Compute, which is to measure this launch.
};

struct Checked {
    std::string status = status::kOk;
    std::string message;
    bool verified = false;
    std::optional<int> registers, spills, sharedBytes, blocks, threads;
    std::optional<double> occupancyPercent, bytes, flops;
    double seconds = 0; ///< The launch's wall time, which sets later deadlines.
    int launches = 0;
};

/// What Nsight Compute made of some candidates, each run once, in order.
struct CounterReport {
    std::string report;        ///< The .ncu-rep file.
    std::string csv;           ///< Its raw page.
    std::vector<int> launches; ///< Each candidate's share of the rows.
};

struct SampledStalls {
    std::vector<KernelProfile> profiles;
    std::string problem; ///< Why they have no samples; empty if they have.
};

struct MeasureRequest {
    std::vector<Candidate> candidates; ///< Of one kernel and shape.
    int rounds = 1;
    bool warmCache = false;
    double expectedSeconds = 0;
};

struct Measured {
    /// For each candidate, one sample a round; fewer only if its records were lost on every retry.
    std::vector<std::vector<double>> samplesUs;
    int lostRecords = 0;
    Health health;
};

struct WholeRequest {
    std::vector<Candidate> order; ///< Of one shape.
    int times = 10;
    int repeat = 10;
    bool profile = false;
    double expectedSeconds = 0; ///< Of one pass.
};

struct WholeResult {
    std::vector<double> passUs;
    double peakBytes = 0;
    bool verified = false;
    std::vector<std::string> mismatches;
    std::string trace; ///< Chrome trace JSON, when profiled.
};

/// What an engine reports while a request runs.
struct EngineEvents {
    std::function<void(std::size_t done, std::size_t total)> onCompiled = [](auto, auto) {};
    /// Kernels are about to run and should end within this time; called again with nothing when they have.
    std::function<void(std::optional<double> seconds)> onDeadline = [](auto) {};
    std::function<void(const std::string& name, std::string_view bytes)> onFile = [](const auto&, auto) {};
};

/// The engine's process crashed, faulted or hung during a request. The next request starts a new one.
class EngineFault : public DeviceError {
public:
    EngineFault(const char* configStatus, const std::string& message)
        : DeviceError("{}", message), status(configStatus) {}
    const char* status;
};

/// The steps of benchmarking on one device. LocalEngine does them; EngineClient asks a child process to.
class Engine {
public:
    virtual ~Engine() = default;

    /// `workload` may be empty, for measuring peaks alone.
    virtual DeviceInfo open(const OpenRequest& request, const WorkloadFiles& workload) = 0;
    /// Gives the device up, until the next open().
    virtual void close() {}
    virtual Peaks measurePeaks(bool withFlops) = 0;

    /// On every core. Failures are kept for check() to report.
    virtual void compile(const std::vector<Candidate>& candidates) = 0;

    /// Allocates the buffers of the candidate's kernel and shape, and runs the reference. Throws Error if that fails.
    virtual void prepare(const Candidate& candidate) = 0;

    /// Launches it once, alone, and compares the result with the reference's.
    virtual Checked check(const CheckRequest& request) = 0;

    /// Interleaves the candidates, round after round.
    virtual Measured measure(const MeasureRequest& request) = 0;

    virtual WholeResult runWhole(const WholeRequest& request) = 0;
    /// Of a candidate that has been checked, and takes about `us`.
    virtual SampledStalls sampleStalls(const Candidate& /*candidate*/, double /*us*/) { return {}; }
    /// Throws a DeviceError that explains a missing ncu, or a missing permission.
    virtual CounterReport collectCounters(const std::vector<Candidate>& /*candidates*/) {
        throw DeviceError("Nsight Compute needs the engine in a process of its own");
    }

    EngineEvents events;
};

} // namespace ks
