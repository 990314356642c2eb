#include "model/report/watch_report.h"

#include "model/core/statistics.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"

#include <fmt/core.h>

namespace ks {
namespace {

/// Of the process whose steps came first.
std::vector<double> stepTimesOf(const WatchHistory& history) {
    std::vector<double> timesNs;
    for (const WatchedStep& step : history.steps) {
        if (step.process == history.steps.front().process) timesNs.push_back(static_cast<double>(step.durationNs));
    }
    return timesNs;
}

} // namespace

std::string describeWatch(const WatchHistory& history) {
    const std::vector<double> timesNs = stepTimesOf(history);
    const std::string steps =
        timesNs.empty()
            ? fmt::format("No loop has been found{}.", history.isRunning ? " yet" : "")
            : fmt::format("{}, typically of {}.", counted(timesNs.size(), "step"), formatTime(median(timesNs)));
    if (history.isRunning) return steps + " The program is running.";
    return steps + (history.ending.empty() ? " The watch was killed, and the program may have run on."
                                           : " The program " + history.ending + '.');
}

std::vector<Column<WatchEvent>> watchEventColumns() {
    using Row = WatchEvent;
    const auto said = [](const Row& row) { return withQuotes(row.message); };
    return {{{"What happened", "message"}, said, {}, said},
            {{"", "kind"}, &Row::kind},
            {{"At", "time_us", Format::Time, "From the command's start"}, &Row::timeNs},
            {{"", "step", Format::Count}, &Row::step},
            {{"Times", "count", Format::Count, "How often it and its like came"}, &Row::count},
            {{"", "file"}, [](const Row& row) { return Cell::textOrUnknown(row.file); }},
            {{"", "line", Format::Count}, [](const Row& row) { return row.line > 0 ? Cell(row.line) : Cell(); }},
            {{"", "trace"}, [](const Row& row) { return Cell::textOrUnknown(row.trace); }}};
}

Report watchReport(const WatchHistory& history) {
    const std::vector<double> timesNs = stepTimesOf(history);
    Report report{.title = "A watch of " + history.command};
    report.addLead(describeWatch(history)).named("headline");
    report.addValue("running", history.isRunning);
    report.addValue("steps", timesNs.size(), Format::Count);
    report.addValue("typical_step_us", timesNs.empty() ? Cell() : Cell(median(timesNs)), Format::Time);
    if (history.events.empty()) report.addSentence("Nothing has stood out.");
    for (const WatchEvent& event : history.events)
        report.addSentence(event.message +
                           (event.count > 1 ? fmt::format(" This happened {} times.", event.count) : "") +
                           (event.trace.empty() ? "" : " See " + event.trace + '.'));
    report.addRows({history.events, watchEventColumns()}).only(0).named("captures");
    return report;
}

} // namespace ks
