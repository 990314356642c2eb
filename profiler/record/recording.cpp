#include "profiler/record/recording.h"

#include "model/core/error.h"
#include "model/core/metrics.h"
#include "model/core/system/locations.h"
#include "model/core/text/pattern.h"
#include "model/core/text/text.h"
#include "model/io/outputs.h"
#include "model/run/config_text.h"
#include "profiler/cuda/pm_sampler.h"
#include "profiler/record/part_format.h"
#include "profiler/record/python_hooks.h"

#include <chrono>
#include <cmath>
#include <utility>

namespace ks {
namespace {

namespace fs = std::filesystem;

void addNew(std::vector<std::string>& names, std::string_view name) {
    if (std::ranges::count(names, name) == 0) names.emplace_back(name);
}

} // namespace

Path locateRecorder() {
    const Path libraries = programDirectory().parent_path() / "lib";
    for (const Path& candidate : {libraries / part::kLibraryName, libraries / "kernelscope" / part::kLibraryName}) {
        if (fs::exists(candidate)) return candidate;
    }
    throw DeviceError("cannot record: {} is missing. It is built only where the CUDA toolkit is installed",
                      (libraries / part::kLibraryName).string());
}

std::vector<std::string> countersNamed(const std::vector<std::string>& words) {
    static const Pattern counterName(R"([\w.]+__[\w.]+)");
    std::vector<std::string> names;
    for (const std::string& word : words) {
        const std::string stem = lowercase(word == "clocks" ? "clock" : word);
        bool isKnown = counterName.matchesWhole(word);
        if (isKnown) addNew(names, word);
        for (const Metric& metric : allMetrics()) {
            if (sampledNameOf(metric).empty() ||
                (metric.key != stem && !std::string_view(metric.key).starts_with(stem + '_')))
                continue;
            addNew(names, sampledNameOf(metric));
            isKnown = true;
        }
        if (!isKnown) throw Error("--metrics: expected l2, pcie, clocks or a name of CUPTI's, but found '{}'", word);
    }
    return names;
}

std::vector<std::string> bandwidthCountersWith(const std::vector<std::string>& more) {
    std::vector<std::string> names;
    for (const MetricId id : {kReadBytes, kWriteBytes}) addNew(names, sampledNameOf(allMetrics()[id]));
    for (const std::string& name : more) addNew(names, name);
    return names;
}

std::vector<std::string> countersWith(const std::vector<std::string>& more) {
    std::vector<std::string> names = bandwidthCountersWith(more);
    for (const MetricId id : {kTensorPercent, kSmPercent, kOccupancyPercent, kIssuePercent, kClockMhz})
        addNew(names, sampledNameOf(allMetrics()[id]));
    return names;
}

std::vector<std::string> recordingEnvironment(const RecordRequest& request, const Path& parts) {
    const std::string library = locateRecorder();
    if (!request.neededMetrics.empty()) requireCounters(request.metrics, request.neededMetrics);
    const auto nanoseconds = [](const char* variable, double seconds) {
        return fmt::format("{}={:.0f}", variable, std::min(std::ceil(seconds * 1e9), 1e18));
    };
    std::vector<std::string> variables = {
        "CUDA_INJECTION64_PATH=" + library,
        "NVTX_INJECTION64_PATH=" + library,
        fmt::format("{}={}", part::kDirectoryVariable, fs::absolute(parts).string()),
        fmt::format("{}={}", part::kStartVariable,
                    std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count()),
        nanoseconds(part::kDelayVariable, request.delaySeconds),
        nanoseconds(part::kDurationVariable, request.durationSeconds.value_or(0)),
        nanoseconds(part::kIntervalVariable, request.intervalUs / 1e6),
        fmt::format("{}={}", part::kMetricsVariable, joined(request.metrics, ","))};
    if (request.recordsStacks)
        variables.push_back(
            fmt::format("{}={}", part::kStacksVariable, (pythonDirectory() / "compiled_lines.py").string()));
    if (request.samplesStalls) variables.push_back(fmt::format("{}=1", part::kStallsVariable));
    if (request.steadySteps > 0) variables.push_back(fmt::format("{}=1", part::kLeaseVariable));
    if (request.recordsOperators) {
        variables.push_back(fmt::format("{}=1", part::kOperatorsVariable));
        variables.push_back("PYTHONPATH=" + pythonPathWithHooks());
    }
    return variables;
}

void claimTrace(const Path& trace, const RecordRequest& request) {
    OutputGuard guard;
    guard.protectNamedIn(request.command, request.directory);
    claimOutput(guard, trace, request.ncuOptions.empty() ? OutputKind::Trace : OutputKind::CounterReport);
}

Path makePartsDirectory(const Path& trace) {
    std::error_code error;
    const Path stem =
        fs::exists(trace) && !fs::is_regular_file(trace) ? fs::temp_directory_path() / "kernelscope" : trace;
    for (int number = 1; !error || error == std::errc::file_exists;
         ++number) { // An earlier, killed recording's are kept.
        Path parts = stem.string() + ".parts" + (number > 1 ? std::to_string(number) : "");
        if (fs::create_directory(parts, error)) return parts;
    }
    throw Error("{}.parts: cannot create the directory: {}", stem.string(), error.message());
}

} // namespace ks
