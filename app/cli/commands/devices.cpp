#include "app/cli/command.h"
#include "app/cli/support/terminal.h"
#include "model/core/json.h"
#include "model/core/table.h"
#include "model/core/units.h"
#include "model/interpretation/device_peaks.h"
#include "profiler/process/engine_client.h"

namespace ks::cli {
namespace {

/// Inductor's threshold, which was 80 in earlier versions.
constexpr int kFewestMultiprocessorsForGemm = 68;

struct Survey {
    DeviceInfo device;
    DevicePeaks dataSheet;
    Peaks measured;

    bool isTooSmallForGemm() const {
        return device.backend == "cuda" && device.limits.multiprocessors < kFewestMultiprocessorsForGemm;
    }
};

Survey survey(EngineClient& engine, const DeviceInfo& listed) {
    Survey result{listed, findDevicePeaks(listed.name).value_or(DevicePeaks())};
    try {
        result.device = engine.open({.backend = listed.backend, .device = listed.index}, {});
        result.measured = engine.measurePeaks(true);
    } catch (const Error& error) {
        result.measured.tflopsMethod = fmt::format("not measured: {}", error.what());
    }
    return result;
}

Json asJson(const Survey& survey) {
    const DeviceInfo& device = survey.device;
    return {{"backend", device.backend},
            {"index", device.index},
            {"name", device.name},
            {"architecture", device.architecture},
            {"driver", device.driver},
            {"compiler", device.compiler},
            {"timing", device.timing},
            {"memory_bytes", device.memoryBytes},
            {"l2_bytes", device.cacheBytes},
            {"multiprocessors", device.backend == "cuda" ? Json(device.limits.multiprocessors) : Json()},
            {"peak_gbps", survey.dataSheet.gbps},
            {"peak_tflops", survey.dataSheet.tflopsFor(Precision::Half)},
            {"measured_gbps", survey.measured.copyGbps},
            {"measured_tflops", survey.measured.tflops},
            {"measured_tflops_method", survey.measured.tflopsMethod},
            {"too_small_for_gemm_tuning", survey.isTooSmallForGemm()}};
}

void printSurvey(const Survey& survey) {
    const DeviceInfo& device = survey.device;
    const auto number = [](std::optional<double> value) { return Cell(value).shown(Format::Number); };
    printLine(fmt::format("{} {}: {}, {} of memory, {}", device.backend, device.index, device.name,
                          formatBytes(static_cast<double>(device.memoryBytes)), device.driver));
    if (device.backend == "cuda")
        printLine(fmt::format("  {}, {} SMs, timed by {}", device.architecture, device.limits.multiprocessors,
                              device.timing));
    printLine(fmt::format("  GB/s     data sheet {:>6}, measured {:>6} (a large copy)", number(survey.dataSheet.gbps),
                          number(survey.measured.copyGbps)));
    printLine(fmt::format("  TFLOP/s  data sheet {:>6}, measured {:>6} ({})",
                          number(survey.dataSheet.tflopsFor(Precision::Half)), number(survey.measured.tflops),
                          survey.measured.tflopsMethod));
    if (survey.isTooSmallForGemm())
        printLine(
            fmt::format("  Too small for GEMM tuning to pay: it has under {} SMs.", kFewestMultiprocessorsForGemm));
}

} // namespace

Action defineDevices(CLI::App& command) {
    const auto json = std::make_shared<bool>(false);
    command.add_flag("--json", *json, "Print one JSON document");
    const auto launcher = std::make_shared<std::string>();
    addLauncherOption(command, *launcher);
    return [json, launcher] {
        EngineClient engine(stopOnInterrupt(), Launcher::parse(*launcher));
        const DeviceList list = engine.listDevices();
        Json devices = Json::array();
        for (const DeviceInfo& device : list.devices) {
            const Survey result = survey(engine, device);
            devices.push_back(asJson(result));
            if (!*json) printSurvey(result);
        }
        if (*json)
            printJson({{"devices", devices}, {"why_no_gpu", list.whyNoGpu.empty() ? Json() : Json(list.whyNoGpu)}});
        else if (!list.whyNoGpu.empty())
            printLine(fmt::format("No GPU: {}.", list.whyNoGpu));
        return kDone;
    };
}

} // namespace ks::cli
