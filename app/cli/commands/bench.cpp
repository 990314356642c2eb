#include "app/cli/support/engine_options.h"

namespace ks::cli {

Action defineBench(CLI::App& command) {
    struct Options : EngineOptions {
        bool everyConfig = false, inductor = false;
        std::string name = "None"; // What Inductor prints for a module with no name.
        std::optional<double> baselineMs;
    };
    const auto options = std::make_shared<Options>();
    BenchmarkOptions& benchmark = options->benchmark;
    command.add_flag("-k,--kernels", options->timesEachKernel, "Time each kernel at its best config");
    command.add_flag("-c,--all-configs", options->everyConfig, "Time every config in full");
    command.add_flag("-p,--profile", benchmark.profile,
                     "Profile the whole workload on its first shape, and write a Chrome trace");
    options->addTo(command);
    command.add_flag("--ncu", benchmark.counters, "Also run each winner under Nsight Compute, and keep its report");
    command.add_flag("--stalls", benchmark.open.samplesStalls,
                     "Also sample what each config waits for, and keep that in the run");
    command.add_flag("--inductor", options->inductor, "Print -k, -c and -p in Inductor's layout")->excludes("--json");
    command.add_option("--name", options->name, "For --inductor: the benchmark's name");
    command.add_option("--samples", benchmark.samples, "For -c: samples of each config; 30 by default")
        ->check(positive());
    command.add_option("--trace", options->tracePath, "For -p: where the trace goes; beside the run by default");
    command.add_option("--times", benchmark.times, "Passes of the whole workload in a batch; 10 by default")
        ->check(positive());
    command.add_option("--repeat", benchmark.repeat, "Batches to take the median of; 10 by default")->check(positive());
    command.add_option("--baseline-ms", options->baselineMs, "Give the whole workload's time as a ratio to this too")
        ->check(positive());
    command
        .add_option("--use-reference", benchmark.useReferenceFor,
                    "In the whole workload, run this kernel's reference in its place; may be repeated")
        ->allow_extra_args(false);
    return [options](ColumnCache&) {
        BenchmarkOptions& chosen = options->benchmark;
        if (options->baselineMs) chosen.baselineUs = *options->baselineMs * 1e3;
        if (options->everyConfig) chosen.strategy = BenchmarkOptions::Strategy::Exhaustive;
        chosen.winnersOnly = !options->everyConfig;
        chosen.timeWhole =
            (!options->timesEachKernel && !options->everyConfig && !chosen.counters && !chosen.open.samplesStalls) ||
            chosen.baselineUs || !chosen.useReferenceFor.empty();
        if (options->inductor) options->inductorName = options->name;
        return options->run(options->everyConfig ? RunDetail::Configs : RunDetail::Kernels);
    };
}

} // namespace ks::cli
