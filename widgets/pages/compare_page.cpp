#include "widgets/pages/compare_page.h"

#include "model/analysis/run_table.h"
#include "model/qt/strings.h"
#include "widgets/charts/plots.h"
#include "widgets/common/controls.h"
#include "widgets/common/messages.h"
#include "widgets/common/theme.h"
#include "widgets/tables/data_table.h"

#include <QHeaderView>
#include <QSplitter>

namespace ks {

ComparePage::ComparePage()
    : m_baselineChooser(makeComboBox("Baseline")), m_verdict(named(makeLabel({}, TextRole::Heading, true), "Verdict")),
      m_warnings(named(new Banner(Banner::Kind::Warning), "Comparison warnings")), m_runTable(new DataTable("Runs")),
      m_table(new DataTable("Comparison")), m_chart(new PlotView("Speed-up chart")) {
    auto* empty = new EmptyState;
    empty->setReason(QStyle::SP_FileDialogDetailedView, "No runs to compare yet",
                     "Open or drop two or more saved runs, or run a workload on the Benchmark page.");
    empty->setAction("Open the sample runs", [this] { emit samplesRequested(); });
    addWidget(empty);

    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(m_table);
    splitter->addWidget(m_chart);
    splitter->setChildrenCollapsible(false);
    splitter->setSizes({800, 1200});
    const auto showDetails = [this] { emit detailsRequested(selectedRun()); };
    addWidget(widgetOf(columnOf(
        {rowOf({makeButton("Add runs…", [this] { emit browseRequested(); }),
                makeButton("Remove run", [this] { removeRun(selectedRun().get()); }),
                makeButton("Show every config", showDetails), Stretch(), makeLabel("Baseline"), m_baselineChooser}),
         m_runTable,
         m_verdict,
         m_warnings,
         {splitter, 1}},
        8)));
    connect(m_runTable, &DataTable::rowActivated, this, showDetails);
    connect(m_baselineChooser, &QComboBox::currentIndexChanged, this, [this](int index) {
        m_baseline = index;
        refresh();
    });
}

std::shared_ptr<const Run> ComparePage::selectedRun() const {
    const auto& runs = std::static_pointer_cast<const Comparison>(m_runTable->tableModel().content().owner)->runs;
    return runs[m_runTable->selectedRow().value_or(RowRef{false, runs.size() - 1}).index];
}

void ComparePage::addRun(std::shared_ptr<const Run> run) {
    const auto earlier = std::ranges::find_if(m_runs, [&](const auto& other) { return other->source == run->source; });
    if (earlier != m_runs.end())
        *earlier = std::move(run);
    else
        m_runs.push_back(std::move(run));
    refresh();
}

void ComparePage::removeRun(const Run* run) {
    const auto found = std::ranges::find(m_runs, run, &std::shared_ptr<const Run>::get);
    if (found == m_runs.end()) return;
    const auto index = static_cast<std::size_t>(found - m_runs.begin());
    m_baseline = index == m_baseline ? 0 : index < m_baseline ? m_baseline - 1 : m_baseline;
    m_runs.erase(found);
    refresh();
}

void ComparePage::refresh() {
    m_comparing.cancel();
    if (m_runs.empty()) return setCurrentIndex(0);
    m_comparing.start([runs = m_runs, baseline = std::min(m_baseline, m_runs.size() - 1)](
                          const Progress&) { return std::make_shared<const Comparison>(compareRuns(runs, baseline)); },
                      [this](const std::shared_ptr<const Comparison>& comparison) { display(comparison); });
}

void ComparePage::display(const std::shared_ptr<const Comparison>& comparison) {
    setCurrentIndex(1);
    showRuns(comparison);
    std::vector<std::string> sentences = describeSpeedups(*comparison);
    if (sentences.empty()) sentences.emplace_back("Add another run to see speed-ups.");
    if (sentences.size() > 3) sentences = {"Each run's mean speed-up is in the list above."};
    m_verdict->setText(qs(joined(sentences, "\n")));
    m_warnings->setMessage(qs(joined(comparison->warnings, "\n")));
    m_table->setContent(
        {.rows = comparisonTable(comparison),
         .style = [](RowRef, const Heading& heading) { return CellStyle{.strong = heading.format == Format::Ratio}; },
         .toolTip =
             [comparison](RowRef row, const Heading& heading) {
                 const auto run = static_cast<std::size_t>(
                     std::ranges::find_if(comparison->labels,
                                          [&](const std::string& label) { return heading.key == label + "_config"; }) -
                     comparison->labels.begin());
                 const auto& entries = comparison->rows[row.index].entries;
                 return run < entries.size() && entries[run] && entries[run]->best != nullptr ? entries[run]->best->name
                                                                                              : "";
             }});
    showChart(*comparison);
}

void ComparePage::showRuns(const std::shared_ptr<const Comparison>& comparison) {
    const QSignalBlocker quiet(m_baselineChooser);
    m_baselineChooser->clear();
    std::vector<std::size_t> indices;
    for (const std::string& label : comparison->labels) {
        m_baselineChooser->addItem(qs(label));
        indices.push_back(indices.size());
    }
    m_baselineChooser->setCurrentIndex(static_cast<int>(comparison->baseline));
    const std::vector<Column<std::size_t>> columns = {
        {{"Run", "run"}, [comparison](std::size_t run) { return comparison->labels[run]; }},
        {{"Conditions", "conditions"},
         [comparison](std::size_t run) { return describeConditions(*comparison->runs[run]); }},
        {{"Speed-up", "speedup", Format::Ratio, "The geometric mean over the cases it shares with the baseline"},
         [comparison](std::size_t run) { return comparison->meanSpeedups[run]; }}};
    m_runTable->setContent(
        {.rows = {std::move(indices), columns}, .owner = comparison, .style = [](RowRef row, const Heading& heading) {
             return heading.key == "run" ? CellStyle{.swatchRgb = seriesColour(row.index).rgb() & 0xFFFFFF}
                                         : CellStyle();
         }});
    m_runTable->setFixedHeight(m_runTable->header()->sizeHint().height() + 4 +
                               static_cast<int>(std::min<std::size_t>(comparison->runs.size(), 4)) *
                                   m_runTable->sizeHintForRow(0));
}

void ComparePage::showChart(const Comparison& comparison) {
    const bool alone = comparison.runs.size() == 1;
    BarPlot plot{.valueAxis = alone ? "Best config's median time"
                                    : "Speed-up over " + qs(comparison.labels[comparison.baseline]) +
                                          " (dashed line); longer is faster",
                 .valuesAreTimes = alone,
                 .reference = alone ? std::nullopt : std::optional(1.0)};
    for (const Comparison::Row& row : comparison.rows) {
        BarPlot::Row bars{.name = qs(row.kernel + "  " + row.shape), .toolTip = row.kernel + "  " + row.shape};
        for (const auto& entry : row.entries) {
            if (!entry || entry->best == nullptr) continue;
            const std::string& label = comparison.labels[entry->run];
            bars.toolTip += fmt::format("\n{}: {:.3f} µs with {}", label, *entry->standing.medianUs, entry->best->name);
            if (alone)
                bars.bars.push_back(
                    {*entry->standing.medianUs * 1e3, seriesColour(1), timeText(*entry->standing.medianUs * 1e3)});
            if (alone || !entry->speedup || entry->run == comparison.baseline) continue;
            bars.bars.push_back(
                {*entry->speedup, seriesColour(entry->run), qs(fmt::format("{:.2f}×  {}", *entry->speedup, label))});
        }
        if (!bars.bars.empty()) plot.rows.push_back(std::move(bars));
    }
    if (plot.rows.empty())
        m_chart->display("These runs have no timed kernel and shape in common.");
    else
        m_chart->display(std::move(plot));
}

} // namespace ks
