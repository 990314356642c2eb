#include "app/cli/command.h"
#include "app/cli/support/terminal.h"
#include "model/report/runs/optimization_report.h"
#include "profiler/optimize/optimizer.h"

namespace ks::cli {
namespace {

struct OptimizeOptions {
    OptimizeRequest request;
    std::string directory;
    bool skipsCache = false, json = false;
};

ExitCode run(OptimizeOptions options) {
    OptimizeRequest& request = options.request;
    request.directory = options.directory;
    request.search.usesCache = !options.skipsCache;
    // What the program prints must not get into the report.
    const auto relay = [](std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stderr); };
    std::optional<StatusLine> line(std::in_place);
    const Optimization result =
        optimizeOnGpu(request, stopOnInterrupt(), relay, std::bind_front(&StatusLine::show, &*line));
    line.reset();
    printReport(optimizationReport(result), options.json ? kJson : kText);
    return kDone;
}

} // namespace

Action defineOptimize(CLI::App& command) {
    const auto options = std::make_shared<OptimizeOptions>();
    command.add_option("-o,--output", options->directory, "The directory for the winners, and for the work on the way")
        ->required();
    command
        .add_option("--budget", options->request.search.budgetSeconds, "Start no more searching after these seconds")
        ->check(positive());
    command
        .add_option("--steps", options->request.steps,
                    "The steady steps to measure in each stage; 30 by default. With 0, the command runs to its end")
        ->check(CLI::Range(std::size_t{0}, std::size_t{0}) | CLI::Range(kSamplesForInterval, std::size_t{1'000'000}));
    command.add_flag("--all-kernels", options->request.searchesAll,
                     "Also search the kernels that are tiny, at their roof or off the critical path");
    command.add_option("--max-gb", options->request.mostGb, "The most inputs and outputs to save; 16 by default")
        ->check(positive());
    command.add_flag("--no-cache", options->skipsCache, "Search again where a result is remembered");
    command.add_flag("--json", options->json, "Print one JSON document");
    addUserCommand(command, options->request.command, "python SCRIPT..., after --");
    return [options](ColumnCache&) { return run(*options); };
}

} // namespace ks::cli
