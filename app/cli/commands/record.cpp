#include "app/cli/support/foreground.h"
#include "app/cli/support/terminal.h"
#include "model/core/text/text.h"
#include "profiler/record/code_description.h"
#include "profiler/record/python_hooks.h"
#include "profiler/record/remote_recording.h"
#include "profiler/record/step_watch.h"

#include <unistd.h>

namespace ks::cli {
namespace {

struct RecordOptions {
    RecordRequest request;
    std::string trace, launcher;
    std::vector<std::string> moreMetrics;
    bool needsCounters = false, skipsCounters = false;
};

RecordingResult recordHere(const RecordOptions& options) {
    claimTrace(options.trace, options.request);
    const Path parts = makePartsDirectory(options.trace);
    const auto started = std::filesystem::file_time_type::clock::now();
    int waitStatus = 0;
    std::optional<RecordingEnd> end;
    try {
        const RecordRequest& request = options.request;
        ProgramEnder ender(parts, parts);
        ender.onWaiting = printError;
        StepWatch watch(request, parts, ender);
        waitStatus = runInForeground(request.recordsOperators ? keepingHooks(request.command) : request.command,
                                     recordingEnvironment(request, parts), request.directory,
                                     [&](Subprocess& program) { watch.supervise(program); });
        end = watch.end();
    } catch (const Error&) {
        std::filesystem::remove_all(parts);
        throw;
    }
    if (end) waitStatus = 0;
    describeCode(parts, options.request.source, started);
    return {mergeParts(parts, options.trace, options.request, {}, end), waitStatus};
}

RecordingResult recordThere(const RecordOptions& options) {
    const SignalRelay relay;
    std::signal(SIGPIPE, SIG_IGN); // A reader that leaves must not cost the trace.
    const RecordingConsole console{[](std::string_view bytes, bool isError) {
                                       std::FILE* stream = isError ? stderr : stdout;
                                       std::fwrite(bytes.data(), 1, bytes.size(), stream);
                                       std::fflush(stream);
                                   },
                                   [&]() -> std::optional<int> {
                                       const auto signal = relay.take();
                                       return signal ? std::optional(signal->number) : std::nullopt;
                                   },
                                   // A job in the background would be stopped for reading its terminal.
                                   isatty(STDIN_FILENO) != 0 && tcgetpgrp(STDIN_FILENO) != getpgrp() ? -1
                                                                                                     : STDIN_FILENO};
    return recordThrough(launcherFrom(options.launcher), options.request, options.trace, console);
}

ExitCode run(RecordOptions options) {
    const std::vector<std::string> more = countersNamed(options.moreMetrics);
    if (!options.skipsCounters) options.request.metrics = countersWith(more);
    if (options.needsCounters || !more.empty()) options.request.neededMetrics = bandwidthCountersWith(more);
    const RecordingResult result = options.launcher.empty() ? recordHere(options) : recordThere(options);
    for (const Note& note : result.recorded.notes) printError("note: " + note.message);
    if (!result.recorded.isWritten)
        printError(fmt::format("{} is kept as it was, since no work on a GPU was recorded", options.trace));
    else
        printError(fmt::format("wrote {}: {} from {}", options.trace, counted(result.recorded.gpuEvents, "GPU event"),
                               counted(result.recorded.processes, "process")));
    if (!options.request.neededMetrics.empty() && result.recorded.samples == 0 && result.waitStatus == 0) {
        printError("counters were asked for, and none were sampled");
        return kDeviceFailed;
    }
    return result.failure.empty() ? endAs(result.waitStatus) : kDeviceFailed;
}

} // namespace

void addStackOptions(CLI::App& command, RecordRequest& request) {
    command.add_flag("!--no-stacks", request.recordsStacks, "Record no stacks, and so no lines");
    command
        .add_option("--source", request.source,
                    "How much source the trace holds: none, the lines that it names (the default), or your whole files")
        ->transform(CLI::CheckedTransformer(std::map<std::string, HeldSource>{
            {"none", HeldSource::None}, {"lines", HeldSource::Lines}, {"files", HeldSource::Files}}))
        ->option_text("none|lines|files");
}

Action defineRecord(CLI::App& command) {
    const auto options = std::make_shared<RecordOptions>();
    command.add_option("-o,--output", options->trace, "The trace to write; compressed if it ends in .gz or .zst")
        ->required();
    command.add_option("--delay", options->request.delaySeconds, "Start this many seconds after the command does")
        ->check(positive(true));
    command
        .add_option("--duration", options->request.durationSeconds, "Record for this many seconds; the command runs on")
        ->check(positive());
    command
        .add_option("--stop-after-steps", options->request.steadySteps,
                    "End the command once it has run this many steady steps")
        ->check(positive());
    command
        .add_flag("--bounded", options->request.isBoundedByProfilerCalls,
                  "Keep only what lies between the program's cudaProfilerStart and cudaProfilerStop")
        ->excludes("--stop-after-steps");
    command.add_flag("--operators", options->request.recordsOperators,
                     "Record PyTorch's operators too, with their shapes and types; this slows the host");
    addStackOptions(command, options->request);
    command.add_flag("--stalls", options->request.samplesStalls,
                     "Sample what each kernel waits for, and on which of its lines");
    command.add_flag("--counters", options->needsCounters, "Fail if the GPU's counters cannot be sampled");
    command
        .add_option("--metrics", options->moreMetrics, "More counters, with commas between: l2, pcie, or CUPTI's names")
        ->delimiter(',')
        ->allow_extra_args(false);
    command.add_option("--interval-us", options->request.intervalUs, "The time between samples")
        ->check(CLI::Range(1.0, 10'000.0));
    command.add_flag("--no-counters", options->skipsCounters, "Sample no counters")
        ->excludes("--counters", "--metrics", "--interval-us");
    command.add_option("--directory", options->request.directory, "Run the command in this directory");
    addLauncherOption(command, options->launcher);
    addUserCommand(command, options->request.command, "Any CUDA program and its arguments, after --");
    return [options](ColumnCache&) { return run(*options); };
}

} // namespace ks::cli
