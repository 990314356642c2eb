#include "profiler/process/checkup.h"

#include "model/core/system/locations.h"
#include "model/core/text/text.h"
#include "profiler/cuda/cuda_backend.h"
#include "profiler/cuda/pm_sampler.h"
#include "profiler/process/engine_connection.h"
#include "profiler/process/nsight_compute.h"
#include "profiler/record/recording.h"
#include "profiler/stacks/python_layout.h"

namespace ks {
namespace {

/// `look` returns what it found, or throws an Error that says what is wrong.
MachineCheck checkOf(const char* name, const char* neededFor, const std::function<std::string()>& look,
                     std::string remedy) try {
    return {name, neededFor, true, look()};
} catch (const Error& error) {
    return {name, neededFor, false, error.what(), std::move(remedy)};
}

/// Its environment then counts as the active one, so that NVIDIA's wheels there are found, as its programs find them.
std::string examinePython(const std::string& python) {
    requireProgram(python, {});
    const CommandResult answer = runCommand(
        {python, "-c", "import sys; print('', sys.prefix, sys.version.replace('\\n', ' '), sep='\\0', end='')"});
    const std::vector<std::string_view> parts = split(answer.output, '\0');
    if (answer.waitStatus != 0 || parts.size() != 3)
        throw Error("{} {}, and gave no version", python, describeExit(answer.waitStatus));
    setenv("VIRTUAL_ENV", std::string(parts[1]).c_str(), 1);
    const std::string_view release = trimmed(parts[2].substr(0, parts[2].find_first_of("(|")));
    if (!PythonLayout::of(parts[2])) throw Error("the stacks of Python {} cannot be read", release);
    return fmt::format("{} in {}", release, parts[1]);
}

std::string describeGpus() {
    const std::vector<DeviceInfo> devices = listCudaDevices();
    return fmt::format("{} for {}; the first is {}", counted(devices.size(), "GPU"), devices.front().driver,
                       devices.front().name);
}

std::string tryCounters() {
    requireCounters(countersWith(), bandwidthCountersWith({}));
    return "this user may sample them";
}

std::string tryCache() {
    createDirectories(cacheDirectory());
    requireWritable(cacheDirectory() / "probe");
    return cacheDirectory();
}

} // namespace

std::vector<MachineCheck> checkMachine(const Launcher& launcher, const std::string& python) {
    const EngineEvents none;
    EngineConnection engine(launcher, none, {});
    std::vector<MachineCheck> checks;
    for (const Json& one : engine.request("checkup", {}, python))
        checks.push_back({one.at("name"), one.at("for"), one.at("works"), one.at("found"), one.at("remedy")});
    return checks;
}

Json serveCheckup(const std::string& python) {
    const MachineCheck interpreter = checkOf(
        "Python", "the lines of a Python program", [&] { return examinePython(python); },
        "Use the usual build of CPython 3.10 to 3.14, and name it with --python. On any other, a recording "
        "has all but its lines.");
    const MachineCheck driver = checkOf(
        "Driver", "recording and benchmarking", describeGpus,
        "Run this on a machine with an NVIDIA GPU and a driver for CUDA 12 or later, or reach one with --launcher. A "
        "container needs --gpus all. Reading traces needs no GPU.");
    const MachineCheck cupti =
        checkOf("CUPTI", "recording", locateCupti,
                std::string(driver.works ? "" : "Mend the driver first. ") +
                    "If it is missing, run `pip install nvidia-cuda-cupti`, or nvidia-cuda-cupti-cu12 for a driver of "
                    "CUDA 12, or set "
                    "CUDA_HOME to a toolkit. PyTorch and JAX bring their own: name their Python with --python.");
    const MachineCheck checks[] = {
        driver,
        cupti,
        checkOf("Recorder", "recording", locateRecorder, "Install the wheel, or build where the CUDA toolkit is."),
        checkOf("Counters", "measured bandwidth and stalls", tryCounters,
                !driver.works ? "Mend the driver first."
                : !cupti.works
                    ? "Mend CUPTI first."
                    : "They need CUPTI 12.6 or later, and root, CAP_PERFMON or a driver loaded with "
                      "NVreg_RestrictProfilingToAdminUsers=0. Without them, bytes are estimated from shapes."),
        interpreter,
        checkOf("NVRTC", "benchmarking CUDA C++", locateNvrtc,
                "Run `pip install nvidia-cuda-nvrtc nvidia-cuda-runtime nvidia-cuda-crt nvidia-cuda-cccl`, or set "
                "CUDA_HOME to a toolkit."),
        checkOf("Nsight Compute", "counting one launch's accesses", findNcu, "Its reports open without it."),
        checkOf("Cache", "opening large traces again, and remote files", tryCache,
                "Set KERNELSCOPE_CACHE to a directory that you can write.")};
    Json answer = Json::array();
    for (const MachineCheck& one : checks)
        answer.push_back({{"name", one.name},
                          {"for", one.neededFor},
                          {"works", one.works},
                          {"found", one.found},
                          {"remedy", one.remedy}});
    return answer;
}

} // namespace ks
