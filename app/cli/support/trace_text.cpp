#include "app/cli/support/trace_text.h"

#include "app/cli/support/terminal.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "model/report/bandwidth_colour.h"
#include "model/report/render/table_writer.h"
#include "model/report/tables/trace_tables.h"

namespace ks::cli {
namespace {

constexpr std::size_t kRowsInSummary = 10;

void printFindings(const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) {
        printLine(printable(fmt::format("{:>9}  {}", formatTime(finding.recoverableNs), finding.message)));
        printLine(printable(fmt::format("{:9}  {}", "", finding.evidence)));
        if (finding.stepSavingNs) printLine(fmt::format("{:9}  {}", "", describeStepSaving(finding)));
        printLine(printable(fmt::format("{:9}  Next: {}", "", finding.action)));
    }
}

} // namespace

void printSummary(const Trace& trace, const Filter& filter, const TraceAnalysis& analysis,
                  std::optional<double> unprofiledBusy) {
    const Summary& summary = analysis.summary;
    const auto time = [](std::int64_t ns) { return formatTime(static_cast<double>(ns)); };
    printLine(fmt::format("{}: {}", printable(trace.source), printable(describeSource(trace))));
    if (trace.gpuEvents.empty()) {
        printLine(fmt::format("Wall time {}; no GPU work\n", time(summary.wallNs)));
        print(tableAsText({rankSlices(trace, filter), sliceColumns()}, kRowsInSummary));
        return printNotes(trace.notes);
    }
    for (const std::string& sentence :
         {analysis.diagnosis.headline, analysis.diagnosis.caveat, analysis.diagnosis.advice}) {
        if (!sentence.empty()) printLine(printable(sentence));
    }
    printLine(fmt::format("Wall time {} | GPU time {} | Busy {} | {} | {}", time(summary.wallNs),
                          time(summary.gpu.timeNs), Cell(summary.busyPercent).shown(Format::Percent),
                          counted(summary.gpu.count, "launch"),
                          trace.marksSteps ? counted(summary.stepCount(), "step") : "no steps marked"));
    if (unprofiledBusy)
        printLine(
            fmt::format("Busy {} of the time that a step takes without the profiler", formatPercent(*unprofiledBusy)));
    if (!analysis.diagnosis.findings.empty())
        printLine(trace.marksSteps ? "\nRecoverable in each step:" : "\nRecoverable:");
    printFindings(analysis.diagnosis.findings);
    print('\n' + tableAsText({summary.categories, categoryColumns()}));
    if (trace.marksSteps) print('\n' + tableAsText({summary.steps, stepColumns()}, kRowsInSummary));
    print('\n' + tableAsText({analysis.steps.steps, splitColumns()}, kRowsInSummary));
    if (!analysis.steps.owners.empty())
        print('\n' + tableAsText({analysis.steps.owners, idleOwnerColumns()}, kRowsInSummary / 2));
    printLine();
    printKernels(analysis.kernels, analysis.basis, kRowsInSummary);
    printNotes(trace.notes);
}

void printJob(const JobAnalysis& job) {
    printLine(printable(fmt::format("{}: {}", job.source, counted(job.ranks.size(), "rank"))));
    printLine(job.verdict + '\n');
    printFindings(job.findings);
    print('\n' + tableAsText({job.ranks, rankColumns()}));
    if (!job.collectives.empty()) print('\n' + tableAsText({job.collectives, collectiveColumns()}, kRowsInSummary));
    printNotes(job.notes);
}

void printKernels(const std::vector<KernelRow>& kernels, const RateBasis& basis, std::size_t rowLimit) {
    print(tableAsText({kernels, kernelColumns(kernels)}, rowLimit,
                      [&](std::size_t row, const Heading& heading, const std::string& cell) {
                          const auto& percent = kernels[row].percentOfPeak;
                          return heading.key == "percent_of_peak" && percent && !kernels[row].isAbovePeak()
                                     ? highlighted(cell, viridis(*percent / 100))
                                     : cell;
                      }));
    if (!basis.source.empty())
        printLine("Peak: " + printable(basis.source) +
                  (basis.lacksPeaks() ? "; give it with --peak-gbps and --peak-tflops" : ""));
    for (const std::string& line : basis.attached ? basis.attached->report : std::vector<std::string>())
        printLine(printable(line));
}

void printNotes(const std::vector<Note>& notes, bool toStderr) {
    if (!toStderr && !notes.empty()) printLine();
    for (const Note& note : notes) {
        if (toStderr)
            printError("note: " + printable(note.message));
        else
            printLine("Note: " + printable(note.message));
    }
}

} // namespace ks::cli
