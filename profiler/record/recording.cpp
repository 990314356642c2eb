#include "profiler/record/recording.h"

#include "model/core/error.h"
#include "model/core/locations.h"
#include "model/core/metrics.h"
#include "model/core/output_guard.h"
#include "model/core/pattern.h"
#include "model/core/text.h"
#include "model/run/config_text.h"
#include "profiler/cuda/pm_sampler.h"
#include "profiler/record/part_format.h"
#include "profiler/record/step_watch.h"

#include <chrono>
#include <cmath>
#include <utility>

namespace ks {
namespace {

namespace fs = std::filesystem;

Path findLibrary() {
    const Path libraries = programDirectory().parent_path() / "lib";
    for (const Path& candidate : {libraries / part::kLibraryName, libraries / "kernelscope" / part::kLibraryName}) {
        if (fs::exists(candidate)) return candidate;
    }
    throw DeviceError("cannot record: {} is missing. It is built only where the CUDA toolkit is installed",
                      (libraries / part::kLibraryName).string());
}

} // namespace

std::vector<std::string> countersWith(const std::vector<std::string>& more) {
    static const Pattern counterName(R"([\w.]+__[\w.]+)");
    std::vector<std::string> names;
    const auto add = [&](std::string_view name) {
        if (std::ranges::count(names, name) == 0) names.emplace_back(name);
    };
    for (const MetricId id :
         {kReadBytes, kWriteBytes, kTensorPercent, kSmPercent, kOccupancyPercent, kIssuePercent, kClockMhz})
        add(sampledNameOf(allMetrics()[id]));
    for (const std::string& word : more) {
        const std::string stem = lowercase(word == "clocks" ? "clock" : word);
        bool isKnown = counterName.matchesWhole(word);
        if (isKnown) add(word);
        for (const Metric& metric : allMetrics()) {
            if (sampledNameOf(metric).empty() ||
                (metric.key != stem && !std::string_view(metric.key).starts_with(stem + '_')))
                continue;
            add(sampledNameOf(metric));
            isKnown = true;
        }
        if (!isKnown) throw Error("--metrics: expected l2, pcie, clocks or a name of CUPTI's, but found '{}'", word);
    }
    return names;
}

Path pythonDirectory() {
    const Path installed = resourceDirectory() / "python";
    return fs::exists(installed) ? installed : fs::canonical(resourceDirectory()).parent_path() / "profiler/python";
}

std::string pythonPathWithHooks() {
    const std::string inherited = environment("PYTHONPATH");
    return (pythonDirectory() / "startup").string() + (inherited.empty() ? "" : ':' + inherited);
}

std::vector<std::string> recordingEnvironment(const RecordRequest& request, const Path& parts) {
    const std::string library = findLibrary();
    if (request.needsCounters) requireCounters(request.metrics);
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
    if (request.steadySteps > 0)
        variables.push_back(
            fmt::format("{}={}", part::kLeaseVariable, fs::absolute(StepWatch::leaseIn(parts)).string()));
    if (request.recordsOperators) {
        variables.push_back(fmt::format("{}=1", part::kOperatorsVariable));
        variables.push_back("PYTHONPATH=" + pythonPathWithHooks());
    }
    return variables;
}

void claimTrace(const Path& trace, const RecordRequest& request) {
    OutputGuard guard;
    guard.protectNamedIn(request.command, request.directory);
    guard.claim(trace);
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
