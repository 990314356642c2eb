#include "model/report/diff_report.h"

#include "model/core/text/json.h"
#include "model/report/waterfall.h"

#include <cmath>

namespace ks {
namespace {

using Term = TraceDiff::Term;
using Data = Heading::Data;

std::vector<Column<Change>> changeColumns() {
    return {{inJson("before_us", Format::Time), &Change::beforeNs},
            {inJson("after_us", Format::Time), &Change::afterNs},
            {inJson("delta_us", Format::Time), &Change::deltaNs},
            {inJson("margin_us", Format::Time), &Change::marginNs},
            {inJson("percent"), &Change::percent},
            {inJson("status"), [](const Change& change) { return nameOf(change.verdict); }}};
}

void addWaterfall(Report& report, const TraceDiff& diff) {
    report.addTitle("Wall time of a step");
    Report::Bars chart;
    const std::vector<WaterfallBar> bars = waterfallBars(diff);
    for (const WaterfallBar& bar : bars)
        chart.bars.push_back(
            {bar.label, {{bar.fromNs - bars.front().fromNs}, {bar.toNs - bar.fromNs, bar.rgb}}, bar.note});
    report.addBars(std::move(chart));

    // The running total is what is rounded, so that the terms add up to the nanosecond.
    std::vector<Term> terms = diff.waterfall, shown{{"before", "Step before", diff.wall.beforeNs}};
    double totalNs = diff.wall.beforeNs;
    for (Term& term : terms) {
        const double fromNs = std::exchange(totalNs, totalNs + term.deltaNs);
        term.deltaNs = std::round(totalNs) - std::round(fromNs);
        if (term.deltaNs != 0) shown.push_back(term);
    }
    shown.push_back({"after", "Step after", diff.wall.afterNs});
    const std::vector<Column<Term>> columns = {
        {{"", "part"}, &Term::key}, {{"Part"}, &Term::label}, {{"Time", "delta_us", Format::Time}, &Term::deltaNs}};
    report.addRows({std::move(shown), columns}).only(kPrinted);
    report.addRows({std::move(terms), columns}).named("waterfall").only(kJson);
}

} // namespace

std::vector<Column<PieceChange>> pieceColumns() {
    using Row = PieceChange;
    const auto ofSide = [](const Piece* Row::* side, auto member) {
        return [side, member](const Row& row) {
            return row.*side != nullptr ? Cell(std::invoke(member, row.*side)) : Cell();
        };
    };
    const std::vector<Column<Row>> columns = {
        {{"Kernel", "kernel", Format::Text, "One piece of work: a kernel, its operator and their shapes",
          Data::OnlyCsv},
         [](const Row& row) { return row.either().shortName; },
         [](const Row& row) { return CellStyle{.swatchRgb = row.either().category.rgb, .isCode = true}; }},
        {inJson("before"), ofSide(&Row::before, &Piece::name)},
        {inJson("after"), ofSide(&Row::after, &Piece::name)},
        {inJson("operator"), [](const Row& row) { return row.either().operatorName; }},
        {inJson("shapes"), [](const Row& row) { return row.either().shapes; }},
        {inJson("category"), [](const Row& row) { return row.either().category.name; }},
        {{"Status", "status", Format::Text,
          "Same is within a microsecond, or the 5% to 10% by which kernels drift between recordings; unclear is within "
          "the noise between steps",
          Data::OnlyCsv},
         [](const Row& row) { return nameOf(row.verdict); }},
        {{"Before", "before_us", Format::Time, "For each step", Data::OnlyCsv}, ofSide(&Row::before, &Piece::timeNs)},
        {{"After", "after_us", Format::Time, "For each step", Data::OnlyCsv}, ofSide(&Row::after, &Piece::timeNs)},
        {{"Change", "delta_us", Format::Time, "For each step", Data::OnlyCsv, true}, &Row::deltaNs},
        {inJson("before_bytes", Format::Bytes), ofSide(&Row::before, &Piece::trafficBytes)},
        {inJson("after_bytes", Format::Bytes), ofSide(&Row::after, &Piece::trafficBytes)},
        {inJson("before_gbps"), ofSide(&Row::before, &Piece::gbps)},
        {inJson("after_gbps"), ofSide(&Row::after, &Piece::gbps)},
        {{"What changed", "explanation"}, &Row::explanation}};
    return columns + columnsOfPart<Row>(changeColumns(), std::identity());
}

Report diffReport(const std::shared_ptr<const TraceDiff>& diff) {
    constexpr std::size_t kPrintedRows = 40; // About a terminal's height.
    Report report{titleOf(diff->before->source) + " → " + titleOf(diff->after->source), "What changed in each step"};
    report.addValue("verdict", nameOf(diff->verdict()));
    report.add(Report::Figures{{std::vector{diff->gpu}, changeColumns()}}).named("gpu").only(kJson);
    report.add(Report::Figures{{std::vector{diff->wall}, changeColumns()}}).named("wall").only(kJson);
    report
        .addFigures({{inJson("before_us", Format::Time), diff->before->waitingNs},
                     {inJson("after_us", Format::Time), diff->after->waitingNs}})
        .named("waiting")
        .only(kJson);
    report.addValue("steps", Cell::structure({diff->before->steps.size(), diff->after->steps.size()}));
    report.addLead(diff->sentences.front()).named("headline");
    report.addSentences({diff->sentences.begin() + 1, diff->sentences.end()});
    report.addSentences(diff->sentences).named("summary").only(kJson);
    report.addSentences(diff->warnings, "Warning: ").named("warnings");
    addWaterfall(report, *diff);

    report.addTitle("Kernels");
    const Table pieces(sharedMember(diff, &TraceDiff::pieces), pieceColumns());
    const auto changed =
        std::ranges::count_if(diff->pieces, [](const PieceChange& piece) { return piece.verdict != Verdict::Same; });
    if (changed == 0) report.addSentence("No kernel changed.");
    report.addRows(pieces.firstRows(changed)).only(kPrinted).limit(kPrintedRows, 0);
    report.addRows(pieces).only(kHtml).named("kernels").limit(0, kLongTable);
    return report;
}

} // namespace ks
