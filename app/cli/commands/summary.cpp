#include "app/cli/support/terminal.h"
#include "app/cli/support/trace_options.h"
#include "app/cli/support/trace_text.h"
#include "model/report/inductor_report.h"
#include "model/report/render/table_writer.h"
#include "model/report/tables/trace_tables.h"
#include "model/report/trace_json.h"

namespace ks::cli {
namespace {

struct SummaryOptions : TraceOptions {
    bool inductor = false;
    int runs = 1;

    std::string name = "None"; // What Inductor prints for a module with no name.
};

ExitCode runOnJob(const SummaryOptions& options) {
    if (options.inductor || options.csv || options.needsOneTrace())
        throw Error("{}: is a directory of ranks; --inductor, --csv, --step, --device and --with need one trace",
                    options.path);
    const JobAnalysis job = options.loadRanks();
    if (options.json)
        printJson(jobAsJson(job));
    else
        printJob(job);
    return kDone;
}

ExitCode run(const SummaryOptions& options) {
    if (std::error_code ignored; std::filesystem::is_directory(options.path, ignored)) return runOnJob(options);
    const auto trace = options.load();
    const Filter filter = options.filterFor(*trace);
    AnalysisSettings settings = options.settingsFor(*trace);
    if (settings.unprofiledNs && !trace->marksSteps) *settings.unprofiledNs *= options.runs;
    const TraceAnalysis analysis = analyse(*trace, filter, settings);
    const auto unprofiledBusy =
        settings.unprofiledNs ? busyPercentOfStep(*trace, filter, *settings.unprofiledNs) : std::nullopt;
    if (options.inductor) {
        print(inductorReport(analysis.kernels, options.runs, *options.wallMs, options.name));
        printNotes(trace->notes, true);
    } else if (options.json) {
        Json json = summaryAsJson(*trace, analysis);
        json["gpu"]["unprofiled_busy_percent"] = unprofiledBusy;
        printJson(json);
    } else if (options.csv) {
        print(tableAsCsv({analysis.summary.categories, categoryColumns()}));
        printNotes(trace->notes, true);
    } else {
        printSummary(*trace, filter, analysis, unprofiledBusy);
    }
    return kDone;
}

} // namespace

Action defineSummary(CLI::App& command) {
    const auto options = std::make_shared<SummaryOptions>();
    options->addTo(command);
    command.add_flag("--csv", options->csv, "Print the categories as CSV")->excludes("--json");

    command
        .add_option("--runs", options->runs,
                    "For --inductor, or a trace with no steps: how many runs of --wall-ms it holds")
        ->check(positive());
    command.add_option("--name", options->name, "For --inductor: the benchmark's name");
    command.add_flag("--inductor", options->inductor, "Print the report of Inductor's -p")
        ->needs("--runs", "--wall-ms")
        ->excludes("--json", "--csv");
    return [options] { return run(*options); };
}

} // namespace ks::cli
