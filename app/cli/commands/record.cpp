#include "app/cli/support/foreground.h"
#include "app/cli/support/terminal.h"
#include "model/core/text.h"
#include "profiler/record/remote_recording.h"

#include <unistd.h>

namespace ks::cli {
namespace {

struct RecordOptions {
    RecordRequest request;
    std::string trace, launcher;
};

RecordingResult recordHere(const RecordOptions& options) {
    claimTrace(options.trace, options.request);
    const Path parts = makePartsDirectory(options.trace);
    int waitStatus = 0;
    try {
        waitStatus = runInForeground(options.request.command, recordingEnvironment(options.request, parts),
                                     options.request.directory);
    } catch (const Error&) {
        std::filesystem::remove(parts);
        throw;
    }
    return {mergeParts(parts, options.trace, options.request, waitStatus != 0), waitStatus};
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

ExitCode run(const RecordOptions& options) {
    const RecordingResult result = options.launcher.empty() ? recordHere(options) : recordThere(options);
    for (const Note& note : result.recorded.notes) printError("note: " + note.message);
    if (!result.recorded.isWritten)
        printError(fmt::format("{} is kept as it was, since the command failed with nothing recorded", options.trace));
    else
        printError(fmt::format("wrote {}: {} from {}", options.trace, counted(result.recorded.gpuEvents, "GPU event"),
                               counted(result.recorded.processes, "process")));
    return result.failure.empty() ? endAs(result.waitStatus) : kDeviceFailed;
}

} // namespace

Action defineRecord(CLI::App& command) {
    const auto options = std::make_shared<RecordOptions>();
    command.add_option("-o,--output", options->trace, "The trace to write; compressed if it ends in .gz or .zst")
        ->required();
    command.add_option("--delay", options->request.delaySeconds, "Start this many seconds after the command does")
        ->check(positive(true));
    command
        .add_option("--duration", options->request.durationSeconds, "Record for this many seconds; the command runs on")
        ->check(positive());
    command.add_option("--directory", options->request.directory, "Run the command in this directory");
    addLauncherOption(command, options->launcher);
    addUserCommand(command, options->request.command, "Any CUDA program and its arguments, after --");
    return [options] { return run(*options); };
}

} // namespace ks::cli
