#include "app/cli/support/gate.h"
#include "app/cli/support/inputs.h"
#include "app/cli/support/terminal.h"
#include "app/cli/support/trace_options.h"
#include "model/documents/job_loader.h"
#include "model/report/diff_report.h"

#include <algorithm>

namespace ks::cli {
namespace {

struct DiffOptions : GateOptions {
    TraceOptions before, after;
    std::string gate; ///< Empty for both.
};

TraceDiff diffOf(const DiffOptions& options) {
    const bool isJob = options.before.isJob();
    if (isJob != options.after.isJob())
        throw Error("{}: a job can be compared only with another job",
                    isJob ? options.before.path : options.after.path);
    if (isJob)
        return diffJobs(options.before.path, options.after.path, options.before.assumptions(), {},
                        options.before.cache);
    TraceOptions after = options.after;
    std::tie(after.steps, after.phase) = std::tie(options.before.steps, options.before.phase);
    const Interpretation first = options.before.interpretPhase();
    return diffTraces(first, after.interpretPhase());
}

ExitCode run(const DiffOptions& options) {
    const auto diff = std::make_shared<const TraceDiff>(diffOf(options));
    printReport(diffReport(diff), options.medium());
    if (!options.failAbove) return kDone;
    const bool byGpu = options.gate != "wall", byWall = options.gate != "gpu";
    std::vector<std::string> regressions;
    if (byGpu && diff->gpu.exceeds(*options.failAbove))
        regressions.push_back(describeChange("GPU busy time", diff->gpu));
    if (byWall && diff->judgedWall.exceeds(*options.failAbove))
        regressions.push_back(describeChange("Wall time", diff->judgedWall));
    if (byGpu && regressions.empty() && !diff->doubt.empty())
        regressions.push_back("a slowdown cannot be ruled out. " + diff->doubt);
    return GateOptions::conclude(regressions);
}

} // namespace

Action defineDiff(CLI::App& command) {
    const auto options = std::make_shared<DiffOptions>();
    addInput(command, "BEFORE", options->before.path, "A trace, or a directory of ranks")->required();
    addInput(command, "AFTER", options->after.path, "Another, of any length")->required();
    options->addTo(command);
    options->before.addStepOptionsTo(command);
    command.add_option("--gate", options->gate, "Let --fail-above judge only the GPU's busy time, or only wall time")
        ->check(CLI::IsMember({"gpu", "wall"}));
    return [options](ColumnCache& cache) {
        options->before.cache = options->after.cache = &cache;
        return run(*options);
    };
}

} // namespace ks::cli
