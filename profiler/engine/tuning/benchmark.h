#pragma once

#include "model/core/system/files.h"
#include "model/core/system/output_guard.h"
#include "profiler/engine/engine.h"

#include <memory>
#include <stop_token>

namespace ks {

struct BenchmarkOptions {
    enum class Strategy {
        Race,       ///< Clear losers drop out.
        Exhaustive, ///< Every config gets `samples` samples.
    };

    OpenRequest open;
    Strategy strategy = Strategy::Race;
    int samples = 30;
    bool warmCache = false;
    bool winnersOnly = false; ///< Leaves the configs that lost out of the run.
    bool useWinnerCache = false;
    bool bypassWinnerCache = false; ///< Measures again, and replaces what is cached.
    bool refine = false;
    int maxSpills = 16;
    std::optional<double> budgetSeconds;
    std::optional<double> peakGbps;
    int restingProcesses = 0; ///< Others on the GPU that are known to launch nothing.

    std::vector<std::string> kernels; ///< Names or regular expressions; empty for all.
    std::vector<std::string> shapes;
    std::vector<std::string> lists;
    std::vector<Params> configs; ///< Only the listed configs that include one of these; a whole new one is added.

    std::map<std::string, std::set<std::string>> leftOut; ///< By kernel: configs to skip, as Params::key().

    OutputGuard guard;     ///< For the files that are written into those directories.
    bool counters = false; ///< Also runs each case's winner under Nsight Compute.
    bool timeWhole = false;
    bool profile = false;
    int times = 10;
    int repeat = 10;
    std::optional<double> baselineUs;
    std::vector<std::string> useReferenceFor;

    Path dumpDirectory;
    Path binaryDirectory;
};

struct BenchmarkStatus {
    std::string activity;
    double fraction = 0;
    std::optional<double> secondsLeft;
};

struct BenchmarkResult {
    Run run;
    std::string trace;         ///< Chrome trace JSON, when a profile was asked for.
    std::string counterReport; ///< Nsight Compute's .ncu-rep file, when counters were asked for.
    std::string failure;       ///< Why the engine gave up part way; the run holds what was measured until then.
};

/// Called on the benchmark's thread, with the run so far.
using BenchmarkObserver = std::function<void(const Run&, const BenchmarkStatus&)>;

/// Compiles, checks and times a workload. A config that fails costs only itself. When the engine throws Cancelled,
/// the result holds what was measured. Throws Error for bad options, and DeviceError if the device cannot be opened.
BenchmarkResult runBenchmark(Engine& engine, const Workload& workload, const BenchmarkOptions& options,
                             const BenchmarkObserver& observer = {});

} // namespace ks
