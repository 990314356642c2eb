#include "app/cli/trace_text.h"

#include "app/cli/terminal.h"
#include "model/analysis/bandwidth_colour.h"
#include "model/analysis/trace_tables.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "model/io/table_writer.h"

namespace ks::cli {

constexpr std::size_t kRowsInSummary = 10;

void printSummary(const Trace& trace, const Filter& filter, const PeakRates& peaks,
                  std::optional<double> unprofiledMs) {
    const Summary summary = summarize(trace, filter);
    const auto time = [](std::int64_t ns) { return formatTime(static_cast<double>(ns)); };
    printLine(fmt::format("{}: {}", printable(trace.source), printable(describeSource(trace))));
    if (trace.gpuEvents.empty()) {
        printLine(fmt::format("Wall time {}; no GPU work\n", time(summary.wallNs)));
        print(tableAsText({rankSlices(trace, filter), sliceColumns()}, kRowsInSummary));
        return printNotes(trace);
    }
    printLine(fmt::format("Wall time {} | GPU time {} | Busy {} | {} | {}", time(summary.wallNs),
                          time(summary.gpu.timeNs), Cell(summary.busyPercent).shown(Format::Percent),
                          counted(summary.gpu.count, "launch"),
                          trace.marksSteps ? counted(summary.stepCount(), "step") : "no steps marked"));
    if (unprofiledMs) {
        printLine(fmt::format("Busy {} of the {} that a step takes without the profiler",
                              Cell(busyPercentOfStep(trace, filter, *unprofiledMs * 1e6)).shown(Format::Percent),
                              formatTime(*unprofiledMs * 1e6)));
    }
    print('\n' + tableAsText({summary.categories, categoryColumns()}));
    if (trace.marksSteps) print('\n' + tableAsText({summary.steps, stepColumns()}, kRowsInSummary));
    printLine();
    printKernels(rankKernels(trace, filter, peaks), peaks, kRowsInSummary);
    printNotes(trace);
}

void printKernels(const std::vector<KernelRow>& kernels, const PeakRates& peaks, std::size_t rowLimit) {
    print(tableAsText(
        {kernels, kernelColumns()}, rowLimit, [&](std::size_t row, const Heading& heading, const std::string& cell) {
            const auto& percent = kernels[row].percentOfPeak;
            return heading.key == "percent_of_peak" && percent ? highlighted(cell, viridis(*percent / 100)) : cell;
        }));
    if (!peaks.source.empty()) printLine("Peak bandwidth: " + printable(peaks.source));
}

void printNotes(const Trace& trace, bool toStderr) {
    if (!toStderr && !trace.notes.empty()) printLine();
    for (const Note& note : trace.notes) {
        if (toStderr)
            printError("note: " + printable(note.message));
        else
            printLine("Note: " + printable(note.message));
    }
}

} // namespace ks::cli
