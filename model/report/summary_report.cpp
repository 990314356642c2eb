#include "model/report/summary_report.h"

#include "model/analysis/code/host_time.h"
#include "model/analysis/steps/recorder_drag.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"
#include "model/report/findings_report.h"
#include "model/report/host_reports.h"
#include "model/report/kernels_report.h"
#include "model/report/lines_report.h"
#include "model/report/memory_report.h"
#include "model/report/step_parts.h"
#include "model/report/steps_report.h"
#include "model/report/tables/host_tables.h"
#include "model/report/tables/kernel_tables.h"
#include "model/report/tables/step_tables.h"
#include "model/report/timeline_picture.h"

#include <ranges>

namespace ks {
namespace {

std::string describeFilter(const Interpretation& meaning, const Filter& filter) {
    const Trace& trace = meaning.trace();
    std::vector<std::string> parts;
    if (filter.phase) parts.push_back(lowercase(labelOf(*filter.phase)));
    if (filter.step) parts.push_back(meaning.steps()[*filter.step].name);
    if (filter.range)
        parts.push_back(fmt::format("{} from {}", formatTime(static_cast<double>(filter.range->lengthNs())),
                                    formatTime(static_cast<double>(filter.range->beginNs - trace.extent.beginNs))));
    if (filter.device) parts.push_back(fmt::format("device {}", trace.devices[*filter.device].id));
    if (filter.category) parts.push_back(meaning.categories()[*filter.category].label);
    if (!filter.name.empty()) parts.emplace_back("names that match a pattern");
    if (filter.selection) parts.emplace_back("the kernels of one finding");
    return parts.empty() ? "" : ". Only " + joined(parts, "; ");
}

void addDevices(Report& report, const Interpretation& meaning) {
    const Trace& trace = meaning.trace();
    using Row = std::pair<Device, DevicePeaks>;
    std::vector<Row> devices;
    devices.reserve(trace.devices.size());
    for (std::size_t i = 0; i < trace.devices.size(); ++i)
        devices.emplace_back(trace.devices[i], meaning.basis().peaks[i]);
    const std::vector<Column<Row>> columns = {
        {{"", "id"}, [](const Row& row) { return row.first.id; }},
        {{"", "name"}, [](const Row& row) { return Cell::textOrUnknown(row.first.name); }},
        {{"", "uuid"}, [](const Row& row) { return Cell::textOrUnknown(row.first.uuid); }},
        {{"", "peak_gbps"}, [](const Row& row) { return row.second.gbps; }}};
    report.addRows({std::move(devices), columns}).named("devices").only(kJson);
}

void addIdentity(Report& report, const Interpretation& meaning) {
    const Trace& trace = meaning.trace();
    report.addSentence(trace.source + ": " + report.subtitle).only(kPrinted);
    report.addValue("source", trace.source);
    report.addValue("dialect", trace.origin.name);
    report.addValue("events", trace.eventsInFile);
    addDevices(report, meaning);
}

void addVerdict(Report& report, const TraceAnalysis& analysis) {
    report.addLead(analysis.diagnosis.headline).named("headline");
    report.addValue("limit", nameOf(analysis.diagnosis.limit));
    report.addSentence(analysis.diagnosis.caveat).named("caveat");
    report.addSentence(analysis.diagnosis.advice).named("advice");
    report.addSentences(analysis.diagnosis.violations).named("violations").only(kJson);
    std::optional<double> busy;
    if (analysis.steps.judgement.isUnprofiled) {
        const double givenNs = analysis.meaning.loop().typicalPartOf(*analysis.meaning.assumptions().unprofiledNs);
        busy = std::min(100.0, 100 * analysis.steps.typical.busyNs() / givenNs);
    }
    auto figures = headlineFigures(
        analysis.summary, analysis.meaning.hasSteps() ? std::optional(analysis.steps.stepCount) : std::nullopt);
    figures.emplace_back(inJson("gpu.unprofiled_busy_percent"), busy);
    report.addFigures(figures);
    if (busy)
        report.addSentence(
            fmt::format("Busy {} of the time that a step takes without the profiler", formatPercent(*busy)));
    report.addValue("unrecorded_step_us", unrecordedStepNs(analysis.meaning), Format::Time);
    report.append(phasesReport(analysis.meaning, analysis.steps));
    report.addSentence(describeSampling(analysis));
    const auto& sampling = analysis.sampling;
    report
        .addFigures({{inJson("coverage_percent"), sampling ? Cell(sampling->percent) : Cell()},
                     {inJson("step"), sampling ? Cell::textOrUnknown(sampling->bestStep) : Cell()},
                     {inJson("step_coverage_percent"), sampling ? Cell(sampling->bestStepPercent) : Cell()}})
        .named("sampling")
        .only(kJson);
    report.append(findingsReport(analysis.diagnosis.findings, analysis.meaning.hasSteps()));
}

void addCategories(Report& report, const Summary& summary) {
    Report::Bars chart;
    for (const CategoryTotal& total : summary.categories) {
        const auto ns = static_cast<double>(total.timeNs);
        chart.bars.push_back({total.category.label,
                              {{ns, total.category.rgb, counted(total.count, "launch")}},
                              formatTime(ns) + " · " + formatPercent(total.percent)});
    }
    if (!chart.bars.empty()) report.addTitle("GPU time by category");
    report.addBars(std::move(chart));
    report.addRows({summary.categories, categoryColumns()}).only(kPrinted).named("categories").alsoCsv();
}

Report::Bars stepChart(const Interpretation& meaning, const StepBreakdown& breakdown) {
    Report::Bars chart;
    const std::vector<StepPart> parts = stepParts(meaning, breakdown.mean);
    for (const StepPart& part : parts)
        chart.legend.emplace_back(
            part.label + ' ' + formatPercent(100 * part.ns(breakdown.mean) / breakdown.mean.wallNs), part.rgb);
    for (const StepSplit& split : breakdown.steps | std::views::take(kShortTable)) {
        auto& bar = chart.bars.emplace_back(Report::Bars::Bar{split.name, {}, formatTime(split.wallNs)});
        if (breakdown.deviceCount > 1) bar.name += fmt::format(", GPU {}", meaning.trace().devices[split.device].id);
        for (const StepPart& part : parts)
            bar.segments.push_back({part.ns(split), part.rgb, part.label + ": " + formatTime(part.ns(split))});
    }
    return chart;
}

void addSteps(Report& report, const TraceAnalysis& analysis) {
    constexpr std::size_t kMostOwners = 20; // Each of the rest has a sliver of the idle time.
    const Interpretation& meaning = analysis.meaning;
    if (!analysis.steps.steps.empty()) report.addTitle("Steps and idle time");
    report.addRows({analysis.summary.steps, stepColumns()}).named("steps").only(kJson);
    report.addBars(stepChart(meaning, analysis.steps));
    Report breakdown;
    breakdown.add(Report::Figures{{std::vector{analysis.steps.mean}, timeSplitColumns()}}).named("mean").only(kJson);
    breakdown.addRows({analysis.steps.steps, splitColumns(meaning)}).named("steps").limit(kGlance, kShortTable);
    std::vector<IdleOwner> owners = analysis.steps.owners;
    std::erase_if(owners, [](const IdleOwner& owner) { return owner.nsPerStep == 0; });
    breakdown.addRows({std::move(owners), idleOwnerColumns()})
        .named("idle_owners")
        .limit(kGlance / 2, kShortTable / 2, kMostOwners);
    report.addPart(std::move(breakdown)).named("breakdown");
}

/// A page has `more`, and the steps last; a terminal, which is read from its foot, ends with the kernels.
Report reportOf(const TraceAnalysis& analysis, std::optional<Report> more, const Progress& progress) {
    const Interpretation& meaning = analysis.meaning;
    Report report{titleOf(meaning.trace().source),
                  describeSource(meaning.trace()) + describeFilter(meaning, analysis.filter)};
    addIdentity(report, meaning);
    addVerdict(report, analysis);
    if (more) report.append(timelinePicture(meaning, analysis.filter));
    addCategories(report, analysis.summary);
    if (!more) addSteps(report, analysis);
    if (analysis.summary.gpu.count == 0) {
        report.addLead("There is no GPU work here; these are the host's slices.");
        report.addParts(1, [meaning, filter = analysis.filter, progress](std::size_t) {
            Report slices;
            slices.addRows({rankSlices(meaning, filter, progress), sliceColumns()}).limit(kGlance, kLongTable);
            return slices;
        });
    } else {
        report.addTitle("Kernels");
        report.addPart(kernelRowsReport(meaning, analysis.kernels, kGlance));
    }
    if (more) {
        report.append(std::move(*more));
        addSteps(report, analysis);
    }
    report.append(notesReport(notesOf(analysis)));
    report.addValue("straggler", {});
    return report;
}

/// Their own names hold the text of their lines.
void nameOwnersByPlace(std::vector<MemoryProfile>& memory, const Stacks& stacks) {
    for (MemoryProfile& device : memory) {
        for (MemoryProfile::Owner& owner : device.owners) {
            const ProgramLine& line = stacks.usersLineOf(stacks.of(owner.event));
            if (!line.text.empty()) owner.name = line.place();
        }
    }
}

} // namespace

std::vector<std::pair<Heading, Cell>> headlineFigures(const Summary& summary, std::optional<std::size_t> steps) {
    const auto onTimeline = [&](std::int64_t ns) { return summary.hasTimeline ? Cell(ns) : Cell(); };
    return {{{"Wall time", "wall_us", Format::Time,
              "From the first event to the last, or the length of the chosen step or range. The profiler slows the "
              "host, so this is longer than without it."},
             onTimeline(summary.wallNs)},
            {{"GPU time", "gpu.time_us", Format::Time, "The sum of the durations of kernels, copies and memsets"},
             summary.gpu.timeNs},
            {inJson("gpu.busy_us", Format::Time), onTimeline(summary.busyNs)},
            {{"GPU busy", "gpu.busy_percent", Format::Percent,
              "The share of the wall time in which any work ran, averaged over devices"},
             summary.busyPercent},
            {{"Launches", "gpu.events", Format::Count, "Kernels, copies and memsets"}, summary.gpu.count},
            {{"Steps", "", Format::Count, "Passes of the program's loop"}, steps ? Cell(steps) : "no loop"}};
}

std::vector<Note> notesOf(const TraceAnalysis& analysis) {
    std::vector<Note> notes = analysis.diagnosis.notes;
    std::ranges::copy(analysis.trace().notes, std::back_inserter(notes));
    return notes;
}

std::string describeSampling(const TraceAnalysis& analysis) {
    const std::optional<SamplingCoverage>& sampling = analysis.sampling;
    if (!sampling) return {};
    if (sampling->percent == 0) return "No bandwidth was sampled in these steps.";
    const std::string measured = fmt::format("Bandwidth is measured for {:.0f}% of GPU time", sampling->percent);
    if (sampling->judgedPercent < sampling->percent + 1) return measured + '.';
    return fmt::format("Bandwidth is measured for {:.0f}% of {} and {} of all; the other launches take the figures of "
                       "the same kernels there.",
                       sampling->bestStepPercent, sampling->bestStep, formatPercent(sampling->percent));
}

std::string describeScope(const TraceAnalysis& analysis) {
    const Filter& filter = analysis.filter;
    if (filter.range) return "in the chosen range";
    if (filter.step) return "in " + elided(analysis.meaning.steps()[*filter.step].name, 40);
    if (!filter.phase) return "in the whole trace";
    return "in " + counted(analysis.steps.stepCount, filter.phase == Phase::Prefill  ? "prefill"
                                                     : filter.phase == Phase::Decode ? "decode step"
                                                                                     : "step");
}

Report summaryReport(const TraceAnalysis& analysis) { return reportOf(analysis, std::nullopt, {}); }

Report wholeFileReport(const Interpretation& meaning) {
    Report report;
    report.addValue("dialect", meaning.trace().origin.name);
    addDevices(report, meaning);
    report.addTitle("Kernels of all ranks");
    report.addPart(kernelRowsReport(meaning, rankKernels(meaning, {}), kGlance));
    return report;
}

Report traceReport(const TraceAnalysis& analysis, const Progress& progress, bool showsSource) {
    constexpr double kLeastPercent = 2; // Keeps a model's tree to about a page.
    Report more;
    if (LineCosts costs = costLines(analysis.meaning, analysis.filter, WhichLines::Users, progress);
        !costs.lines.empty()) {
        for (LineCost& cost : costs.lines) {
            if (!showsSource) cost.line.text.clear();
        }
        more.addTitle("Costliest lines");
        more.append(linesReport(std::move(costs), kGlance));
    }
    if (analysis.summary.gpu.count > 0) {
        more.addTitle(fmt::format("Operators with {}% of GPU time or more", kLeastPercent));
        more.append(operatorsReport(buildOperatorTree(analysis.meaning, analysis.filter, {.python = false}, progress),
                                    kLeastPercent));
    }
    std::vector<MemoryProfile> memory = memoryOfTrace(analysis.trace(), progress);
    if (!showsSource) nameOwnersByPlace(memory, *stacksOf(analysis.meaning));
    if (!memory.empty()) more.append(memoryReport(analysis.trace().source, memory, kGlance));
    return reportOf(analysis, std::move(more), {progress.stop});
}

} // namespace ks
