#include "app/cli/support/directory_report.h"
#include "app/cli/support/terminal.h"
#include "app/cli/support/trace_options.h"
#include "model/io/registry.h"
#include "model/report/inductor_report.h"
#include "model/report/job_report.h"
#include "model/report/summary_report.h"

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
    Report report = jobReport(options.loadRanks());
    if (options.loaded) report.append(wholeFileReport(options.interpret()));
    printReport(report, options.medium());
    return kDone;
}

ExitCode showOwnDirectory(const SummaryOptions& options, const Report& report) {
    if (options.inductor || options.csv || options.needsOneTrace())
        throw Error("{}: is a directory; --inductor, --csv, --step, --device and --with need one trace", options.path);
    printReport(report, options.medium());
    return kDone;
}

ExitCode run(const SummaryOptions& options) {
    if (const auto own = reportOnOwnDirectory(options.path)) return showOwnDirectory(options, *own);
    if ((!options.inductor || kindOf(options.path) == FileKind::Job) && options.isJob()) return runOnJob(options);
    Interpretation meaning = options.interpret();
    // Runs that are not the trace's steps make up all of it.
    if (Assumptions assumed = meaning.assumptions();
        assumed.unprofiledNs && !options.inductor && options.runs > 1 && !meaning.hasSteps()) {
        *assumed.unprofiledNs *= options.runs;
        meaning = meaning.with(std::move(assumed));
    }
    const TraceAnalysis analysis = analyse(meaning, options.filterFor(meaning));
    if (options.inductor) {
        print(inductorReport(analysis.kernels, options.runs, *options.wallMs, options.name));
        printNotesAside(meaning.trace());
    } else {
        options.show(summaryReport(analysis), meaning.trace());
    }
    return kDone;
}

} // namespace

Action defineSummary(CLI::App& command) {
    const auto options = std::make_shared<SummaryOptions>();
    options->addTo(command);
    command.add_flag("--csv", options->csv, "Print the categories as CSV")->excludes("--json");
    command.add_flag("--markdown", options->markdown, "Print Markdown, as for a pull request")
        ->excludes("--json", "--csv");
    command
        .add_option("--runs", options->runs,
                    "For --inductor, or a trace with no steps: how many runs of --wall-ms it holds")
        ->check(positive());
    command.add_option("--name", options->name, "For --inductor: the benchmark's name");
    command.add_flag("--inductor", options->inductor, "Print the report of Inductor's -p")
        ->needs("--runs", "--wall-ms")
        ->excludes("--json", "--csv", "--markdown");
    return [options](ColumnCache& cache) {
        options->cache = &cache;
        return run(*options);
    };
}

} // namespace ks::cli
