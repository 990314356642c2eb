#include "profiler/process/nsight_compute.h"

#include "model/core/system/locations.h"
#include "model/core/system/subprocess.h"
#include "model/core/text/text.h"
#include "profiler/process/engine_client.h"

#include <unistd.h>

namespace ks {

Path findNcu() {
    if (const auto onPath = findProgram("ncu")) return *onPath;
    const std::string home = environment("CUDA_HOME");
    const Path usual = Path(home.empty() ? "/usr/local/cuda" : home) / "bin/ncu";
    if (access(usual.c_str(), X_OK) == 0) return usual;
    throw DeviceError(
        "Nsight Compute's `ncu` is not on PATH or in {} on the GPU's machine. It comes with the CUDA toolkit; "
        "install it, or add its directory to PATH",
        usual.parent_path().string());
}

void throwIfLogHasError(const Path& logFile) {
    std::error_code ignored;
    const std::string log = std::filesystem::exists(logFile, ignored) ? readFile(logFile) : "";
    if (contains(log, "ERR_NVGPUCTRPERM")) {
        throw DeviceError(
            "this user may not read the GPU's performance counters (ERR_NVGPUCTRPERM). Run as root, give a "
            "container --cap-add=SYS_ADMIN, or have the nvidia module loaded with "
            "NVreg_RestrictProfilingToAdminUsers=0");
    }
    if (const std::size_t at = log.find("==ERROR=="); at != std::string::npos)
        throw DeviceError("Nsight Compute failed: {}", elided(trimmed(log.substr(at)), 600));
}

CounterReport runUnderNsightCompute(OpenRequest request, const WorkloadFiles& workload,
                                    const std::vector<Candidate>& candidates) {
    // ncu replays a launch some tens of times, saving and restoring memory round each.
    constexpr double kReplayFactor = 30;
    const Path ncu = findNcu();
    const TemporaryDirectory directory;
    const Path report = directory.path() / "report.ncu-rep", log = directory.path() / "log";
    EngineClient engine({}, Launcher::under({ncu, "--clock-control", "none", "--profile-from-start", "off", "--set",
                                             "detailed", "--metrics", "dram__bytes_read.sum,dram__bytes_write.sum",
                                             "--log-file", log, "--export", report}));
    request.useEventTimer = true; // ncu has CUPTI.
    request.samplesStalls = false;
    request.timeoutSeconds *= kReplayFactor;
    CounterReport counted;
    try {
        engine.open(request, workload);
        for (const Candidate& candidate : candidates) {
            const Checked checked = engine.check({.candidate = candidate, .underProfiler = true});
            if (checked.status != status::kOk)
                throw DeviceError("a config that ran before fails under Nsight Compute: {}", checked.message);
            counted.launches.push_back(checked.launches);
        }
    } catch (const DeviceError&) {
        engine.finish(5);
        throwIfLogHasError(log);
        throw;
    }
    engine.finish(120);
    throwIfLogHasError(log);
    if (access(report.c_str(), R_OK) != 0) throw DeviceError("Nsight Compute wrote no report");
    CommandResult imported = runCommand({ncu, "--import", report, "--csv", "--page", "raw", "--print-units", "base"});
    if (imported.waitStatus != 0)
        throw DeviceError("Nsight Compute cannot read its report: {}", elided(imported.output, 600));
    counted.csv = std::move(imported.output);
    counted.report = readFile(report);
    return counted;
}

} // namespace ks
