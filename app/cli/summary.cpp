#include "app/cli/terminal.h"
#include "app/cli/trace_options.h"
#include "app/cli/trace_text.h"
#include "model/analysis/inductor_report.h"
#include "model/analysis/trace_tables.h"
#include "model/io/table_writer.h"
#include "model/io/trace_json.h"

namespace ks::cli {
namespace {

struct SummaryOptions : TraceOptions {
    bool inductor = false;
    int runs = 1;
    std::optional<double> wallMs;
    std::string name = "None"; // What Inductor prints for a module with no name.
};

ExitCode run(const SummaryOptions& options) {
    const auto trace = options.load();
    const Filter filter = options.filterFor(*trace);
    const PeakRates peaks = PeakRates::of(*trace, options.peakGbps);
    if (options.inductor) {
        print(inductorReport(rankKernels(*trace, filter, peaks), options.runs, *options.wallMs, options.name));
        printNotes(*trace, true);
    } else if (options.json) {
        Json json = summaryAsJson(*trace, summarize(*trace, filter));
        for (std::size_t i = 0; i < peaks.gbps.size(); ++i) json["devices"][i]["peak_gbps"] = peaks.gbps[i];
        json["gpu"]["unprofiled_busy_percent"] =
            options.wallMs ? busyPercentOfStep(*trace, filter, *options.wallMs * 1e6) : std::nullopt;
        printJson(json);
    } else if (options.csv) {
        print(tableAsCsv({summarize(*trace, filter).categories, categoryColumns()}));
        printNotes(*trace, true);
    } else {
        printSummary(*trace, filter, peaks, options.wallMs);
    }
    return kDone;
}

} // namespace

Action defineSummary(CLI::App& command) {
    const auto options = std::make_shared<SummaryOptions>();
    options->addTo(command);
    command.add_flag("--csv", options->csv, "Print the categories as CSV")->excludes("--json");
    command.add_option("--wall-ms", options->wallMs, "A step's time without the profiler")->check(positive());
    command.add_option("--runs", options->runs, "For --inductor: how many runs the trace holds")->check(positive());
    command.add_option("--name", options->name, "For --inductor: the benchmark's name");
    command.add_flag("--inductor", options->inductor, "Print the report of Inductor's -p")
        ->needs("--runs", "--wall-ms")
        ->excludes("--json", "--csv");
    return [options] { return run(*options); };
}

} // namespace ks::cli
