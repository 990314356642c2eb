#include "app/cli/support/engine_options.h"

#include "app/cli/support/inputs.h"
#include "app/cli/support/terminal.h"
#include "model/core/system/locations.h"
#include "model/core/text/units.h"
#include "model/io/loading.h"
#include "model/io/outputs.h"
#include "model/io/runs/run_file.h"
#include "model/io/workloads/workload_reader.h"
#include "model/report/inductor_report.h"
#include "model/report/summary_report.h"
#include "model/run/ranking.h"
#include "profiler/process/engine_client.h"

namespace ks::cli {
namespace {

BenchmarkResult runWithStatus(const Workload& workload, const BenchmarkOptions& options, const std::string& launcher,
                              bool hasCpuVersion) {
    EngineClient engine(stopOnInterrupt(), launcherFrom(launcher));
    if (options.open.backend == "cuda")
        requireGpu(engine, hasCpuVersion ? "; --backend cpu runs this workload on the CPU" : "");
    StatusLine line;
    return runBenchmark(engine, workload, options, [&](const Run&, const BenchmarkStatus& status) {
        line.show(status.activity +
                      (status.secondsLeft ? fmt::format(", about {:.0f} s left", *status.secondsLeft) : ""),
                  status.fraction);
    });
}

} // namespace

void EngineOptions::addTo(CLI::App& command) {
    const auto repeatable = [&](const char* name, std::vector<std::string>& values, const char* help) {
        return command.add_option(name, values, help)->allow_extra_args(false);
    };
    addInput(command, "WORKLOAD", workload, "A workload file, a directory, or a built-in: suite or gemm")->required();
    command.add_option("--backend", benchmark.open.backend, "Where to run; cuda by default")
        ->check(CLI::IsMember({"cuda", "cpu"}));
    addLauncherOption(command, m_launcher);
    command.add_option("--device", benchmark.open.device, "Which GPU, from 0");
    repeatable("--only", benchmark.kernels, "Only this kernel: a name or a regular expression; may be repeated");
    repeatable("--shape", benchmark.shapes, "Only this shape, as 512x512x512 or M=512; may be repeated");
    repeatable("--configs", benchmark.lists, "Only these named config lists, with commas between")->delimiter(',');
    repeatable("--config", m_configs,
               "Only configs with these values, as BLOCK=128,WARPS=4; a new one is added; may be repeated");
    command.add_flag("--warm", benchmark.warmCache, "Time with a warm cache instead of a flushed one");
    command.add_option("--timer", m_timer, "cupti by default")->check(CLI::IsMember({"cupti", "events"}));
    command.add_option("--timeout", benchmark.open.timeoutSeconds, "Seconds that one launch may take; 10 by default")
        ->check(positive());
    command.add_option("--max-spills", benchmark.maxSpills, "Skip generated configs that spill more; 16 by default")
        ->check(CLI::Range(0, INT32_MAX));
    command.add_option("--peak-gbps", benchmark.peakGbps, "The device's peak bandwidth, instead of devices.json's")
        ->check(positive());
    command.add_option("--dump", m_dump,
                       "Save the winner's and the wrong configs' launches and arguments (.npy) in this directory");
    command.add_option("--save-binary", m_binaries, "Save each winner's binary in this directory");
    command.add_option("-o,--output", output, "Save the run in this file");
    command.add_flag("--json", json, "Print one JSON document");
}

void EngineOptions::show(const Workload& loaded, const BenchmarkResult& result,
                         const std::shared_ptr<const Trace>& profile, RunDetail detail) const {
    const auto run = std::make_shared<const Run>(result.run);
    const bool asInductor = inductorName && !json;
    const Media ours = asInductor ? 0 : kPeople;
    if (asInductor && (!profile || detail == RunDetail::Configs || timesEachKernel))
        print(inductorKernelLines(*run, *inductorName, detail == RunDetail::Configs, coloursOutput()));
    Report report;
    report.addParts(1, [&](std::size_t) { return runReport(run, detail); }).only(ours).named("runs");
    if (profile) {
        const double wallMs = describe(run->whole.back().passUs).median / 1e3;
        // JSON has the trace as it is, as `summary` would give it.
        const TraceAnalysis analysis = analyse(Interpretation(
            profile, json ? Assumptions() : Assumptions{.peaks = {benchmark.peakGbps}, .unprofiledNs = wallMs * 1e6}));
        if (asInductor) print(inductorReport(analysis.kernels, benchmark.times, wallMs, *inductorName));
        report.addValue("trace", profile->source);
        report.addPart(summaryReport(analysis)).only(ours).named("profile");
        if (loaded.exported) report.append(absentKernelsReport(*loaded.exported));
    }
    if (!result.counterReport.empty()) {
        report.addValue("ncu_report", companionPath(loaded, ".ncu-rep").string());
        report.addSentence("Nsight Compute's report: " + companionPath(loaded, ".ncu-rep").string());
    }
    printReport(report, json ? kJson : kText);
}

Path EngineOptions::companionPath(const Workload& loaded, const char* extension) const {
    if (!output.empty()) return Path(output).replace_extension(extension);
    createDirectories(cacheDirectory() / "profiles");
    return cacheDirectory() / "profiles" / (Path(loaded.name).filename().string() + extension);
}

ExitCode EngineOptions::run(RunDetail detail) {
    const auto versions = locateWorkload(workload);
    std::string& backend = benchmark.open.backend;
    if (backend.empty()) backend = versions.contains("cuda") ? "cuda" : "cpu";
    if (!versions.contains(backend))
        throw Error("{}: is a workload for the {} back end, not for {}", workload, versions.begin()->first, backend);
    const auto loaded = loadWorkload(versions.at(backend));
    for (const std::string& text : m_configs) benchmark.configs.push_back(Params::parse(text));
    benchmark.open.useEventTimer = m_timer == "events";
    benchmark.dumpDirectory = m_dump;
    benchmark.binaryDirectory = m_binaries;
    benchmark.guard.protect(pathsOf(loaded->files));
    for (const auto& version : versions) benchmark.guard.protect(version.second);
    if (!output.empty()) claimOutput(benchmark.guard, output, OutputKind::Run);
    if (benchmark.profile) claimOutput(benchmark.guard, profilePath(*loaded), OutputKind::Trace);
    if (benchmark.counters) claimOutput(benchmark.guard, companionPath(*loaded, ".ncu-rep"), OutputKind::CounterReport);

    const BenchmarkResult result = runWithStatus(*loaded, benchmark, m_launcher, versions.contains("cpu"));
    // Saved before printing, which a closed pipe can end; but a failure to save must not cost the printed result.
    std::exception_ptr saveFailure;
    std::shared_ptr<const Trace> profile;
    try {
        const bool endedEmpty = (result.run.cancelled || !result.failure.empty()) && !hasWinner(result.run);
        if (!output.empty() && wouldSpoil(result.run, output))
            printError(fmt::format("note: {} is kept as it was, since this run has no result", output));
        else if (!output.empty() && !endedEmpty)
            saveRun(result.run, output);
        if (!result.counterReport.empty()) writeAtomically(companionPath(*loaded, ".ncu-rep"), result.counterReport);
        if (!result.trace.empty()) {
            writeAtomically(profilePath(*loaded), result.trace);
            profile = loadTrace(profilePath(*loaded));
        }
    } catch (const Error&) {
        saveFailure = std::current_exception();
    }

    show(*loaded, result, profile, detail);
    if (saveFailure) std::rethrow_exception(saveFailure);
    if (result.run.cancelled) throw Cancelled();
    if (!result.failure.empty()) throw DeviceError("{}", result.failure);
    if (!hasWinner(result.run))
        throw DeviceError("{}: {}", result.run.cases.front().kernel, result.run.cases.front().message);
    return kDone;
}

} // namespace ks::cli
