#include "model/report/kernels_report.h"

#include "model/report/findings_report.h"
#include "model/report/tables/kernel_tables.h"

namespace ks {

Report kernelRowsReport(const Interpretation& meaning, const std::vector<KernelRow>& rows, std::size_t printedLimit) {
    Report report;
    std::vector<Column<KernelRow>> columns = kernelColumns(meaning, rows);
    report.addRows({rows, columns}).named("kernels").only(kJson | kHtml).alsoCsv().limit(printedLimit, kLongTable);
    // A terminal has no room for every sampled counter.
    std::erase_if(columns, [&](const Column<KernelRow>& column) {
        return !meaning.sampled().empty() &&
               std::ranges::any_of(
                   std::array{kDramBytes, kOccupancyPercent, kReadBytes, kWriteBytes, kIssuePercent, kClockMhz},
                   [&](MetricId id) {
                       return column.heading.key == allMetrics()[id].key ||
                              column.heading.title == titlePerLaunch(allMetrics()[id]);
                   });
    });
    report.addRows({rows, columns}).only(kPrinted).limit(printedLimit, kLongTable);
    if (const RateBasis& basis = meaning.basis(); !basis.source.empty())
        report.addSentence("Peak: " + basis.source +
                           (basis.lacksPeaks() ? "; give it with --peak-gbps and --peak-tflops" : ""));
    report.addSentences(meaning.graphs().report);
    if (meaning.attached() != nullptr) report.addSentences(meaning.attached()->report);
    return report;
}

Report kernelsReport(const Interpretation& meaning, const std::vector<KernelRow>& rows) {
    Report report = kernelRowsReport(meaning, rows, SIZE_MAX);
    if (meaning.trace().gpuEvents.empty())
        report.addSentence("This trace has no GPU work; `kernelscope slices` lists its host slices.");
    report.append(notesReport(meaning.trace().notes));
    return report;
}

} // namespace ks
