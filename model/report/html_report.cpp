#include "model/report/html_report.h"

#include "model/analysis/host/operator_tree.h"
#include "model/analysis/runs/run_table.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "model/report/bandwidth_colour.h"
#include "model/report/render/html_page.h"
#include "model/report/step_parts.h"
#include "model/report/tables/comparison_tables.h"
#include "model/report/tables/trace_tables.h"
#include "model/report/waterfall.h"

#include <ranges>

namespace ks {
namespace {

/// A report is for reading and for sending; the commands' CSV has every row.
constexpr std::size_t kLongTable = 200, kShortTable = 30;

/// Without its directory, which is nobody else's business.
std::string titleOf(const Path& source) {
    return (source.has_filename() ? source : source.parent_path()).filename().string();
}

std::string describeFilter(const Trace& trace, const Filter& filter) {
    std::vector<std::string> parts;
    if (filter.step) parts.push_back(trace.steps[*filter.step].name);
    if (filter.range)
        parts.push_back(fmt::format("{} from {}", formatTime(static_cast<double>(filter.range->lengthNs())),
                                    formatTime(static_cast<double>(filter.range->beginNs - trace.extent.beginNs))));
    if (filter.device) parts.push_back(fmt::format("device {}", trace.devices[*filter.device].id));
    if (filter.category) parts.push_back(trace.categories[*filter.category].label);
    if (!filter.name.empty()) parts.emplace_back("names that match a pattern");
    if (filter.selection) parts.emplace_back("the kernels of one finding");
    return parts.empty() ? "" : ". Only " + joined(parts, "; ");
}

void addFindings(HtmlPage& page, const std::vector<Finding>& findings) {
    if (!findings.empty()) page.addHeading("Findings, by time recoverable in each step");
    for (const Finding& finding : findings)
        page.addCard(formatTime(finding.recoverableNs) + " · " + finding.message,
                     {finding.evidence + ' ' + describeStepSaving(finding), finding.action});
}

void addNotes(HtmlPage& page, const std::vector<Note>& notes) {
    if (!notes.empty()) page.addHeading("Notes");
    for (const Note& note : notes) page.addText(note.message);
}

void addCategories(HtmlPage& page, const Summary& summary) {
    page.addHeading("GPU time by category");
    std::vector<HtmlPage::Bar> bars;
    for (const CategoryTotal& total : summary.categories) {
        const auto ns = static_cast<double>(total.timeNs);
        bars.push_back({total.category.label,
                        {{ns, total.category.rgb, counted(total.count, "launch")}},
                        formatTime(ns) + " · " + formatPercent(total.percent)});
    }
    page.addBars(bars);
}

void addKernels(HtmlPage& page, const Trace& trace, const TraceAnalysis& analysis) {
    page.addHeading("Kernels");
    page.addText("Peak: " + analysis.basis.source);
    const auto decorate = [&](std::size_t row, const Heading& heading, const std::string& markup) {
        const KernelRow& kernel = analysis.kernels[row];
        if (heading.key == "short_name")
            return HtmlPage::withHover(kernel.name, HtmlPage::afterSwatch(kernel.category.rgb, markup));
        if (heading.key != "percent_of_peak") return markup;
        const bool isJudged = kernel.percentOfPeak && !kernel.isAbovePeak();
        return HtmlPage::withHover(explainWork(trace, kernel, analysis.basis),
                                   isJudged ? HtmlPage::filled(viridis(*kernel.percentOfPeak / 100), markup) : markup);
    };
    auto columns = kernelColumns(analysis.kernels);
    std::erase_if(columns, [](const auto& column) { return column.heading.title == "Mean"; }); // For room.
    page.addTable({analysis.kernels, columns}, kLongTable, decorate);
}

void addSteps(HtmlPage& page, const Trace& trace, const StepBreakdown& breakdown) {
    page.addHeading("Steps and idle time");
    const std::vector<StepPart> parts = stepParts(trace, breakdown.mean);
    std::vector<std::pair<std::string, std::uint32_t>> key;
    key.reserve(parts.size());
    for (const StepPart& part : parts)
        key.emplace_back(part.label + ' ' + formatPercent(100 * part.ns(breakdown.mean) / breakdown.mean.wallNs),
                         part.rgb);
    std::vector<HtmlPage::Bar> bars;
    for (const StepSplit& split : breakdown.steps | std::views::take(kShortTable)) {
        HtmlPage::Bar& bar = bars.emplace_back(HtmlPage::Bar{split.name, {}, formatTime(split.wallNs)});
        if (breakdown.deviceCount > 1) bar.name += fmt::format(", GPU {}", trace.devices[split.device].id);
        for (const StepPart& part : parts)
            bar.segments.push_back({part.ns(split), part.rgb, part.label + ": " + formatTime(part.ns(split))});
    }
    page.addKey(key);
    page.addBars(bars);
    page.addTable({breakdown.steps, splitColumns()}, kShortTable);
    page.addTable({breakdown.owners, idleOwnerColumns()}, kShortTable / 2);
}

void addMemory(HtmlPage& page, const std::vector<MemoryProfile>& profiles) {
    for (const MemoryProfile& profile : profiles) {
        page.addHeading("Memory of " + profile.device);
        page.addText(describePeak(profile));
        page.addTable({profile.owners, memoryOwnerColumns()}, kShortTable);
    }
}

void addConfigs(HtmlPage& page, const std::shared_ptr<const Run>& run) {
    const RunTable table = tabulateRun(run);
    for (const WholeTiming& whole : run->whole) page.addText(describeWhole(whole));
    for (const std::string& warning : run->warnings) page.addText("Warning: " + warning);
    if (run->cancelled) page.addText("Cancelled: this is what was measured until then.");
    for (std::size_t index = 0; index < std::min(run->cases.size(), kLongTable); ++index) {
        const auto rows = rowsOfCase(table, index);
        page.addHeading(caseTitle(run->cases[index]));
        page.addText(run->cases[index].message);
        page.addTable({std::vector(rows.begin(), rows.end()), configColumnsFor(*run)}, kLongTable / 2,
                      [&](std::size_t row, const Heading& heading, const std::string& markup) {
                          const auto& percent = rows[row].percentOfPeak;
                          return heading.key == "gbps" && percent ? HtmlPage::filled(viridis(*percent / 100), markup)
                                                                  : markup;
                      });
    }
    if (run->cases.size() > kLongTable) page.addText("… and " + counted(run->cases.size() - kLongTable, "more case"));
}

} // namespace

std::string traceReport(const Trace& trace, const Filter& filter, const TraceAnalysis& analysis,
                        const Progress& progress) {
    HtmlPage page(titleOf(trace.source), describeSource(trace) + describeFilter(trace, filter));
    const Summary& summary = analysis.summary;
    if (summary.gpu.count == 0) {
        page.addLead("There is no GPU work here; these are the host's slices.");
        page.addTable({rankSlices(trace, filter, progress), sliceColumns()}, kLongTable);
    } else {
        page.addLead(analysis.diagnosis.headline);
        page.addText(analysis.diagnosis.caveat);
        page.addText(analysis.diagnosis.advice);
        page.addFigures(headlineFigures(trace, summary));
        addFindings(page, analysis.diagnosis.findings);
        addCategories(page, summary);
        addSteps(page, trace, analysis.steps);
        addKernels(page, trace, analysis);
        constexpr double kLeastPercent = 2;
        page.addHeading(fmt::format("Operators with {}% of GPU time or more", kLeastPercent));
        const auto tree =
            std::make_shared<const OperatorTree>(buildOperatorTree(trace, filter, {.python = false}, progress));
        page.addTable(operatorTable(tree, kLeastPercent), kLongTable);
    }
    addMemory(page, memoryOfTrace(trace, progress));
    addNotes(page, trace.notes);
    return page.finish();
}

std::string jobReport(const JobAnalysis& job) {
    HtmlPage page(titleOf(job.source), counted(job.ranks.size(), "rank"));
    page.addLead(job.verdict);
    addFindings(page, job.findings);
    page.addHeading("Ranks, for each step");
    page.addTable({job.ranks, rankColumns()});
    if (!job.collectives.empty()) page.addHeading("Collectives");
    page.addTable({job.collectives, collectiveColumns()}, kLongTable);
    addNotes(page, job.notes);
    return page.finish();
}

std::string snapshotReport(const Path& source, const std::vector<MemoryProfile>& profiles) {
    HtmlPage page(titleOf(source), "PyTorch memory snapshot");
    addMemory(page, profiles);
    return page.finish();
}

std::string diffReport(const TraceDiff& diff) {
    HtmlPage page(titleOf(diff.before->source) + " → " + titleOf(diff.after->source), "What changed in each step");
    page.addLead(diff.sentences.front());
    for (const std::string& sentence : diff.sentences | std::views::drop(1)) page.addText(sentence);
    for (const std::string& warning : diff.warnings) page.addText("Warning: " + warning);
    page.addHeading("Wall time of a step");
    std::vector<HtmlPage::Bar> bars;
    for (const WaterfallBar& bar : waterfallBars(diff))
        bars.push_back({bar.label, {{bar.fromNs}, {bar.toNs - bar.fromNs, bar.rgb}}, bar.note});
    page.addBars(bars);
    page.addHeading("Kernels");
    page.addTable({diff.pieces, pieceColumns()}, kLongTable,
                  [&](std::size_t row, const Heading& heading, const std::string& markup) {
                      return heading.key == "kernel"
                                 ? HtmlPage::afterSwatch(diff.pieces[row].either().category.rgb, markup)
                                 : markup;
                  });
    return page.finish();
}

std::string runReport(const std::shared_ptr<const Comparison>& comparison) {
    const auto& runs = comparison->runs;
    if (runs.size() == 1) {
        HtmlPage page(comparison->labels.front(), describeConditions(*runs.front()));
        addConfigs(page, runs.front());
        return page.finish();
    }
    HtmlPage page(joined(comparison->labels, ", "), "Against " + comparison->labels[comparison->baseline]);
    for (const std::string& sentence : describeSpeedups(*comparison)) page.addLead(sentence);
    for (const std::string& warning : comparison->warnings) page.addText("Warning: " + warning);
    page.addTable(comparisonTable(comparison));
    for (const std::string& doubt : describeDoubts(*comparison)) page.addText("Unclear: " + doubt);
    for (const std::string& unpaired : describeUnpaired(*comparison)) page.addText("No partner: " + unpaired);
    page.addHeading("Runs");
    for (std::size_t run = 0; run < runs.size(); ++run)
        page.addText(comparison->labels[run] + ": " + describeConditions(*runs[run]));
    return page.finish();
}

} // namespace ks
