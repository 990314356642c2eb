#include "app/cli/support/foreground.h"
#include "app/cli/support/terminal.h"
#include "model/cache/remote_copies.h"
#include "profiler/watch/watch_link.h"
#include "profiler/watch/watcher.h"

namespace ks::cli {

namespace {

/// Returns the program's wait status, once nothing of the watch is left but its directory.
int watch(const WatchRequest& request) {
    requireProgram(request.recording.command.front(), {});
    Watcher watcher(request, printError);
    const int waitStatus = runInForeground(request.recording.command, watcher.environment());
    watcher.finish(waitStatus);
    return waitStatus;
}

} // namespace

Action defineWatch(CLI::App& command) {
    struct Options : WatchRequest {
        bool skipsCounters = false;
    };
    const auto options = std::make_shared<Options>();
    command.add_option("-o,--output", options->directory, "A new directory for the steps and the captures")->required();
    command.add_option("--max-gb", options->mostGigabytes, "The most that the directory may hold; 1 by default")
        ->check(CLI::Range(0.001, 1e6));
    command.add_option("--share", options->share, "Trace only this share of the time, such as 0.1, in turns of 2 s")
        ->check(CLI::Range(0.001, 1.0));
    command.add_flag("--graph-kernels", options->tracesGraphNodes,
                     "Trace each kernel of a CUDA graph, and not the graph as one; this slows it");
    addStackOptions(command, options->recording);
    command.add_flag("--no-counters", options->skipsCounters,
                     "Sample no counters, even for a capture that is asked for");
    addUserCommand(command, options->recording.command, "Any CUDA program and its arguments, after --");
    return [options](ColumnCache&) {
        if (!options->skipsCounters) options->recording.metrics = countersWith();
        return endAs(watch(*options));
    };
}

Action defineCapture(CLI::App& command) {
    struct Options {
        std::string directory, launcher;
        std::size_t steps = 5;
    };
    const auto options = std::make_shared<Options>();
    command.add_option("DIR", options->directory, "The directory of a watch that is running")->required();
    command.add_option("--steps", options->steps, "How many; 5 by default")->check(positive());
    addLauncherOption(command, options->launcher);
    return [options](ColumnCache&) {
        const auto place = options->launcher.empty() ? RemotePlace::named(options->directory) : std::nullopt;
        WatchLink link(launcherFrom(place ? place->launcher : options->launcher),
                       place ? place->path : options->directory);
        Report report;
        report.addSentence(Path(options->directory) / link.capture(options->steps));
        printReport(report, kText);
        return kDone;
    };
}

} // namespace ks::cli
