#include "model/report/kernel_inside_report.h"

#include "model/analysis/inside/kernel_lines.h"
#include "model/core/text/json.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"

#include <fmt/core.h>

#include <cmath>

namespace ks {
namespace {

template <class Row>
std::vector<Column<Row>> placeColumns() {
    return {{{"", "file"}, [](const Row& row) { return Cell::textOrUnknown(row.place.file); }},
            {{"", "line", Format::Count},
             [](const Row& row) { return row.place.line > 0 ? Cell(row.place.line) : Cell(); }}};
}

std::vector<Column<SampledLine>> sampledLineColumns() {
    using Row = SampledLine;
    const auto stallsOf = [](const Row& row) {
        Json stalls = Json::object();
        for (const auto& [reason, samples] : row.stalls) stalls[reason] = std::llround(samples);
        return Cell::structure(std::move(stalls));
    };
    return placeColumns<Row>() +
           std::vector<Column<Row>>{
               {{"Line"}, [](const Row& row) { return row.place.line > 0 ? row.place.text() : "(no line)"; }},
               {{"", "text"}, [](const Row& row) { return Cell::textOrUnknown(trimmed(row.text)); }},
               {{"Samples", "samples", Format::Count}, [](const Row& row) { return Cell::whole(row.samples); }},
               {{"Share", "percent", Format::Percent}, &Row::percent},
               {inJson("stalls"), stallsOf},
               {{"Waits for"}, &Row::describeWaits},
               {{"Code"},
                [](const Row& row) { return elided(trimmed(row.text), 60); },
                [](const Row&) { return CellStyle{.isCode = true}; }}};
}

std::vector<Column<KernelCause>> kernelCauseColumns() {
    using Row = KernelCause;
    return std::vector<Column<Row>>{{{"", "kind"}, [](const Row& row) { return nameOf(row.kind); }}} +
           placeColumns<Row>() +
           std::vector<Column<Row>>{{{"", "message"}, &Row::message},
                                    {{"", "gain_percent", Format::Percent},
                                     [](const Row& row) { return row.share ? Cell(100 * *row.share) : Cell(); }}};
}

} // namespace

std::string headlineOf(const KernelInside& inside) {
    const KernelProfile& profile = inside.profile;
    if (!inside.causes.empty()) return inside.causes.front().sentenceAbout(profile.name);
    if (isNearItsRoof(profile.launch)) return "It is near its roof, so no change inside it would gain much.";
    return profile.stalls.empty() ? "There are no samples from inside it." : "Its samples show no one cause.";
}

Report kernelInsideReport(const KernelInside& inside, const std::string& title, std::size_t top) {
    const KernelProfile& profile = inside.profile;
    Report report;
    report.addValue("kernel", profile.name);
    report.addValue("source", Cell::textOrUnknown(profile.source));
    report.addLead(profile.source.empty() ? title : fmt::format("{} ({})", title, profile.source));
    std::vector<std::string> causes;
    causes.reserve(inside.causes.size());
    for (const KernelCause& cause : inside.causes)
        causes.push_back(
            cause.message() +
            (cause.share ? fmt::format(" That could gain up to {:.0f}% of its time.", 100 * *cause.share) : ""));
    if (causes.empty()) causes.push_back(headlineOf(inside));
    report.addSentences(std::move(causes));
    report.addRows({inside.causes, kernelCauseColumns()}).only(0).named("causes");
    report.addSentences(describeLaunchFacts(profile.launch)).named("launch");

    std::vector<SampledLine> lines = sampleLines(profile, LinePlacing::AsSampled);
    const bool hasLines = std::ranges::any_of(lines, [](const SampledLine& line) { return line.place.line > 0; });
    if (lines.empty())
        report.addSentence("To see what it waits for, use `record --stalls`, or attach a report of Nsight Compute.");
    else if (!hasLines)
        report.addSentence("Its binary has no lines. A kernel of your own gets them from nvcc's -lineinfo.");
    const std::size_t leftOut = keepFirst(top, lines);
    const Media media = lines.empty() ? 0 : kPeople;
    report.addRows({std::move(lines), sampledLineColumns()})
        .only(media)
        .named("lines")
        .alsoCsv()
        .limit(kShortTable, kLongTable)
        .leftOut = leftOut;
    report.addSentences(profile.advice).only(kHtml).named("advice");
    return report;
}

Report instructionsReport(const KernelProfile& profile, const std::vector<std::string>& whole) {
    std::vector<SampledLine> rows = sampleInstructions(profile);
    for (std::size_t i = 0; i < std::min(rows.size(), whole.size()); ++i) rows[i].text = whole[i];
    Report report;
    report.addRows({std::move(rows), sampledLineColumns()}).named("instructions");
    return report;
}

} // namespace ks
