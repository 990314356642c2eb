#include "model/report/lines_report.h"

#include "model/core/text/text.h"
#include "model/core/text/units.h"

#include <fmt/core.h>

namespace ks {

std::vector<Column<LineCost>> lineColumns() {
    using Row = LineCost;
    const auto codeOf = [](const Row& row) {
        return row.line.text.empty() ? row.line.function : elided(trimmed(row.line.text), 70);
    };
    const auto unlessNone = [](double Row::* member) {
        return [member](const Row& row) { return row.*member > 0 ? Cell(row.*member) : Cell(); };
    };
    return {{{"Line"}, [](const Row& row) { return row.line.place(); }},
            {{"", "file"}, [](const Row& row) { return row.line.file; }},
            {{"", "line", Format::Count}, [](const Row& row) { return row.line.number; }},
            {{"", "function"}, [](const Row& row) { return row.line.function; }},
            {{"", "text"}, [](const Row& row) { return Cell::textOrUnknown(trimmed(row.line.text)); }},
            {{"GPU works", "", Format::Time, "The time of what it launches"}, unlessNone(&Row::gpuNs)},
            {{"GPU idles", "", Format::Time, "The GPU's idle time while it runs"}, unlessNone(&Row::idleNs)},
            {{"Host waits", "", Format::Time, "How long the host is blocked there"}, unlessNone(&Row::waitNs)},
            {{"Launches", "", Format::Number}, unlessNone(&Row::launches)},
            {{"", "gpu_us", Format::Time}, &Row::gpuNs},
            {{"", "idle_us", Format::Time}, &Row::idleNs},
            {{"", "wait_us", Format::Time}, &Row::waitNs},
            {{"", "launches", Format::Number}, &Row::launches},
            {{"Code"}, codeOf, [](const Row&) { return CellStyle{.isCode = true}; }}};
}

std::string describeLineCoverage(const LineCosts& costs) {
    if (costs.lines.empty())
        return "This trace has no lines of your code. `kernelscope record` keeps them: for CUDA C++, compile with -g.";
    return fmt::format("Times are {}. {} of the GPU's work has a line.{}",
                       costs.isPerStep ? "for the mean step" : "totals", formatPercent(costs.percentOfGpuWithLine()),
                       costs.areOfFunctions ? " Its profiler keeps only the line on which each function begins." : "");
}

Report linesReport(LineCosts costs, std::size_t top) {
    Report report;
    report.addSentence(describeLineCoverage(costs));
    report.addValue("gpu_percent_with_line", costs.percentOfGpuWithLine());
    const std::size_t leftOut = keepFirst(top, costs.lines);
    report.addRows({std::move(costs.lines), lineColumns()}).named("lines").alsoCsv().leftOut = leftOut;
    return report;
}

} // namespace ks
