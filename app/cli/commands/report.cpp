#include "app/cli/command.h"
#include "app/cli/support/directory_report.h"
#include "app/cli/support/inputs.h"
#include "app/cli/support/terminal.h"
#include "app/cli/support/trace_options.h"
#include "model/io/loading.h"
#include "model/io/outputs.h"
#include "model/io/registry.h"
#include "model/io/runs/run_import.h"
#include "model/report/diff_report.h"
#include "model/report/job_report.h"
#include "model/report/memory_report.h"
#include "model/report/render/render.h"
#include "model/report/runs/comparison_report.h"
#include "model/report/summary_report.h"

namespace ks::cli {
namespace {

struct ReportOptions : TraceOptions {
    bool showsSource = true;
    std::vector<std::string> others;
    std::string output, note;
};

Report reportOnRuns(const std::vector<std::string>& paths) {
    std::vector<std::shared_ptr<const Run>> runs;
    runs.reserve(paths.size());
    for (const std::string& path : paths) runs.push_back(std::make_shared<const Run>(importRun(path)));
    return comparisonReport(std::make_shared<const Comparison>(compareRuns(runs)));
}

Report reportOn(const ReportOptions& options, const std::vector<std::string>& paths) {
    if (auto own = paths.size() == 1 ? reportOnOwnDirectory(options.path) : std::nullopt) return std::move(*own);
    const FileKind kind = kindOf(options.path);
    const bool isOneTrace = kind == FileKind::Trace && paths.size() == 1;
    if (!isOneTrace && options.needsOneTrace())
        throw Error("{}: --step, --device and --with need one trace", options.path);
    if (kind == FileKind::Run) return reportOnRuns(paths);
    if (paths.size() > (kind == FileKind::Trace ? 2 : 1))
        throw Error("{}: a report is of one file or directory, of two traces, or of runs", paths.back());
    if (kind == FileKind::Job) return jobReport(options.loadRanks());
    if (kind == FileKind::Snapshot) return memoryReport(options.path, profileMemory(loadMemorySnapshot(options.path)));
    const Interpretation meaning = options.interpret();
    if (isOneTrace) return traceReport(analyse(meaning, options.filterFor(meaning)), {}, options.showsSource);
    return diffReport(std::make_shared<const TraceDiff>(diffTraces(
        meaning, TraceOptions{.path = paths.back(), .steps = options.steps, .cache = options.cache}.interpret())));
}

} // namespace

Action defineReport(CLI::App& command) {
    const auto options = std::make_shared<ReportOptions>();
    addInput(command, "FILE", options->path, "A trace, a directory of ranks, a memory snapshot or a run")->required();
    addInput(command, "OTHERS", options->others, "A second trace to diff it with, or runs to compare it with");
    command.add_option("-o,--output", options->output, "The HTML file to write")->required();
    command.add_flag("!--no-source", options->showsSource, "Leave out the text of the program's lines");
    command.add_option("--note", options->note, "Your own words, for the top of the page");
    options->addAnalysisOptionsTo(command);
    return [options](ColumnCache& cache) {
        options->cache = &cache;
        std::vector<std::string> paths = options->others;
        paths.insert(paths.begin(), options->path);
        OutputGuard guard;
        for (const auto* names : {&paths, &options->attachments}) {
            for (const std::string& name : *names) guard.protect(filesBehind(name));
        }
        claimOutput(guard, options->output, OutputKind::HtmlReport);
        Report report = reportOn(*options, paths);
        report.note = options->note;
        writeAtomically(options->output, rendered(report, kHtml));
        return kDone;
    };
}

} // namespace ks::cli
