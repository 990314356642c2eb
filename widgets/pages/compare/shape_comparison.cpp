#include "widgets/pages/compare/shape_comparison.h"

#include "model/qt/strings.h"
#include "model/report/tables/comparison_tables.h"
#include "model/report/tables/duel_table.h"
#include "widgets/charts/plots.h"
#include "widgets/common/controls.h"
#include "widgets/common/theme.h"
#include "widgets/tables/data_table.h"

#include <QMenu>
#include <QPushButton>

#include <algorithm>
#include <set>

namespace ks {
namespace {

/// The entry that a run's column is about; null for another column, or where the run lacks the case.
const Comparison::Entry* entryUnder(const Comparison& comparison, RowRef row, const Heading& heading) {
    for (const auto& entry : comparison.rows[row.index].entries) {
        if (entry && heading.key.substr(0, heading.key.rfind('_')) == comparison.labels[entry->run]) return &*entry;
    }
    return nullptr;
}

BarPlot chartOf(const Comparison& comparison) {
    const bool alone = comparison.runs.size() == 1;
    BarPlot plot{.valueAxis = alone ? "Best config's time"
                                    : "Speed-up over " + qs(printable(comparison.labels[comparison.baseline])) +
                                          ": slower to the left of 1×, faster to the right.",
                 .valuesAreTimes = alone,
                 .reference = alone ? std::nullopt : std::optional(1.0)};
    const auto winners = winnerLabels(comparison, labelledName);
    bool hasIntervals = false;
    for (const Comparison::Row& row : comparison.rows) {
        BarPlot::Row bars{.name = qs(printable(row.title())), .toolTip = row.title()};
        for (const auto& entry : row.entries) {
            if (!entry || !entry->standing.medianUs) continue;
            const std::string& label = comparison.labels[entry->run];
            bars.toolTip += fmt::format("\n{}: {:.3f} µs with {}", label, *entry->standing.medianUs, entry->best->name);
            if (alone)
                bars.bars.push_back(
                    {*entry->standing.medianUs * 1e3, seriesColour(1), timeText(*entry->standing.medianUs * 1e3)});
            if (!entry->judgement) continue;
            hasIntervals = hasIntervals || entry->judgement->interval;
            const Verdict verdict = entry->judgement->verdict;
            const std::string note = fmt::format("{:.2f}×, {}{}:  {}", *entry->speedup, nameOf(verdict),
                                                 comparison.runs.size() > 2 ? " in " + label : "",
                                                 elided(winners[entry->run][entry->caseIndex], 60));
            bars.bars.push_back({.value = *entry->speedup,
                                 .colour = colourOf(verdict == Verdict::Faster   ? kFasterRgb
                                                    : verdict == Verdict::Slower ? kSlowerRgb
                                                                                 : kNeutralRgb),
                                 .note = qs(printable(note)),
                                 .spread = entry->judgement->interval,
                                 .interval = entry->judgement->interval});
        }
        if (!bars.bars.empty()) plot.rows.push_back(std::move(bars));
    }
    if (hasIntervals) plot.valueAxis += " Ticks mark the 95% interval.";
    return plot;
}

} // namespace

ShapeComparison::ShapeComparison()
    : m_table(new DataTable("Comparison")), m_reason(named(makeLabel({}, TextRole::Body, true), "Reason")),
      m_pair(named(new QPushButton("Pair with"), "Pair with")), m_chart(new PlotView("Speed-up chart")) {
    auto* partners = new QMenu(m_pair);
    m_pair->setMenu(partners);
    connect(partners, &QMenu::aboutToShow, this, [this, partners] { offerPartners(*partners); });
    m_reason->setMinimumWidth(1);
    m_table->columns().setOptional({"95% interval", "Winner", "Changed"});
    setLayout(
        columnOf({splitOf("Shapes", Qt::Vertical,
                          {{widgetOf(columnOf({{m_table, 1}, rowOf({{m_reason, 1}, m_pair})})), 6}, {m_chart, 5}})}));
    connect(m_table, &DataTable::rowSelected, this, [this](RowRef row) {
        explain(row.index);
        onSelected(row.index);
    });
    connect(m_table, &DataTable::rowActivated, this, [this](RowRef row) { onActivated(row.index); });
}

void ShapeComparison::display(const std::shared_ptr<const Comparison>& comparison) {
    m_comparison = comparison;
    m_table->setContent({.rows = comparisonTable(comparison, labelledName),
                         .style =
                             [comparison](RowRef row, const Heading& heading) {
                                 const Comparison::Entry* entry = entryUnder(*comparison, row, heading);
                                 const Verdict verdict =
                                     entry != nullptr && entry->judgement ? entry->judgement->verdict : Verdict::Same;
                                 const bool judges = heading.title == "Verdict" || heading.title == "Speed-up";
                                 return CellStyle{.strong = judges && verdict == Verdict::Faster,
                                                  .muted = judges && verdict == Verdict::Unclear,
                                                  .trouble = judges && verdict == Verdict::Slower};
                             },
                         .toolTip = [comparison](RowRef row, const Heading& heading) -> std::string {
                             const Comparison::Entry* entry = entryUnder(*comparison, row, heading);
                             if (entry == nullptr || entry->best == nullptr || heading.title == "Changed") return {};
                             return heading.title == "Verdict" && entry->judgement ? entry->judgement->reason
                                                                                   : entry->best->name;
                         }});
    BarPlot plot = chartOf(*comparison);
    if (plot.rows.empty())
        m_chart->display("These runs have no timed kernel and shape in common.");
    else
        m_chart->display(std::move(plot));
    // The first row that needs explaining.
    const auto doubtful = std::ranges::find_if(comparison->rows, [](const Comparison::Row& row) {
        return std::ranges::any_of(row.entries, [](const auto& entry) {
            return !entry || (entry->judgement && entry->judgement->verdict == Verdict::Unclear);
        });
    });
    const std::size_t row = doubtful != comparison->rows.end() ? doubtful - comparison->rows.begin() : 0;
    m_table->selectRow(false, row);
    if (row < comparison->rows.size()) explain(row);
}

void ShapeComparison::explain(std::size_t index) {
    constexpr std::size_t kMostLines = 3;
    const Comparison::Row& row = m_comparison->rows.at(index);
    std::vector<std::string> lines;
    for (std::size_t run = 0; run < row.entries.size() && lines.size() < kMostLines; ++run) {
        const auto& entry = row.entries[run];
        if (!entry) lines.push_back(fmt::format("{} has no partner in {}.", row.title(), m_comparison->labels[run]));
        if (!entry || !entry->judgement) continue;
        lines.push_back(fmt::format("{}{}: {}. {}{}", row.shape.empty() ? row.kernel : row.shape,
                                    row.entries.size() > 2 ? " in " + m_comparison->labels[run] : "",
                                    nameOf(entry->judgement->verdict), entry->judgement->reason,
                                    entry->changes.empty() ? "" : " The winner changed: " + entry->changes + '.'));
    }
    if (const auto& only = row.entries.front(); row.entries.size() == 1 && only) {
        if (const auto duel = duelIn(m_comparison->caseOf(*only), only->ranking))
            lines.push_back(withQuotes(describeDuel(*duel)));
    }
    m_reason->setText(qs(printable(elided(joined(lines, "\n"), 700), "\n")));
    m_pair->setVisible(!std::ranges::all_of(row.entries, [](const auto& entry) { return entry.has_value(); }));
}

void ShapeComparison::offerPartners(QMenu& menu) const {
    constexpr qsizetype kMostOffered = 40;
    menu.clear();
    const auto selected = m_table->selectedRow();
    if (!selected) return;
    const Comparison::Row& own = m_comparison->rows.at(selected->index);
    std::set<std::string> kernels{own.kernel};
    const auto offer = [&](const std::string& label, const std::string& first, const std::string& second) {
        const bool isBaseline = own.entries[m_comparison->baseline].has_value();
        menu.addAction(
            withoutMnemonic(qs(printable(elided(label, 80)))),
            [this, from = isBaseline ? second : first, to = isBaseline ? first : second] { onPaired(from, to); });
    };
    for (const Comparison::Row& other : m_comparison->rows) {
        const bool clashes =
            std::ranges::any_of(other.entries, [&](const auto& entry) { return entry && own.entries[entry->run]; });
        if (clashes || menu.actions().size() >= kMostOffered) continue;
        if (kernels.insert(other.kernel).second) offer(other.kernel + ", on every shape", own.kernel, other.kernel);
        offer(other.title(), own.title(), other.title());
    }
    if (menu.isEmpty()) menu.addAction("No other case lacks a partner")->setEnabled(false);
}

} // namespace ks
