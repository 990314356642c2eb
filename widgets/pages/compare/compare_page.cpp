#include "widgets/pages/compare/compare_page.h"

#include "model/analysis/runs/run_table.h"
#include "model/qt/strings.h"
#include "model/report/runs/space_words.h"
#include "model/report/tables/comparison_tables.h"
#include "widgets/common/controls.h"
#include "widgets/common/messages.h"
#include "widgets/common/theme.h"
#include "widgets/pages/compare/config_explorer.h"
#include "widgets/pages/compare/config_lists_view.h"
#include "widgets/pages/compare/duel_view.h"
#include "widgets/pages/compare/shape_comparison.h"
#include "widgets/pages/inside/inside_pair.h"
#include "widgets/tables/data_table.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QPushButton>
#include <QTabWidget>
#include <utility>

namespace ks {

ComparePage::ComparePage()
    : m_baselineChooser(makeComboBox("Baseline")), m_verdict(named(makeLabel({}, TextRole::Title, true), "Verdict")),
      m_grounds(makeLabel({}, TextRole::Muted, true)),
      m_warnings(named(new Banner(Banner::Kind::Warning), "Comparison warnings")), m_runTable(new DataTable("Runs")),
      m_views(named(new QTabWidget, "Comparison views")), m_shapes(new ShapeComparison), m_explorer(new ConfigExplorer),
      m_lists(new ConfigListsView), m_insides(new InsidePair) {
    auto* empty = new EmptyState;
    empty->setReason("arrow-left-right", "Nothing to compare yet",
                     "Drop two traces here to diff them. Or drop runs: Kernelscope's, Triton's or Inductor's caches "
                     "and logs, Kernel Tuner's, NVBench's, or a CSV.");
    empty->setAction("Open the sample runs", [this] { emit samplesRequested(); });
    addWidget(empty);
    m_views->addTab(m_shapes, "Shapes");
    m_views->addTab(m_lists->heatMap(), "Heat map");
    m_views->addTab(m_explorer, "Configs");
    m_views->addTab(m_lists, "Config lists");
    m_views->addTab(m_insides, "Inside the configs");
    m_views->addTab(makeRunPanel(), "Runs");
    addWidget(widgetOf(columnOf({makeToolbar(), m_verdict, m_grounds, m_warnings, {m_views, 1}}, kPageMargin)));

    m_shapes->onSelected = [this](std::size_t row) { m_explorer->showCase(row); };
    m_shapes->onActivated = [this](std::size_t) { m_views->setCurrentWidget(m_explorer); };
    m_shapes->onPaired = [this](const std::string& from, const std::string& to) {
        m_options.pairs[from] = to;
        refresh();
    };
    m_explorer->duelView().onStallsRequested = [this](const KernelProfile* winner, const KernelProfile* loser) {
        m_insides->choose(winner, loser);
        m_views->setCurrentWidget(m_insides);
    };
    m_lists->onConfigClicked = [this](std::size_t row, const std::string& identity) {
        m_explorer->showCase(row, identity);
        m_views->setCurrentWidget(m_explorer);
    };
}

QLayout* ComparePage::makeToolbar() {
    auto* effect = named(new QDoubleSpinBox, "Minimum effect");
    effect->setDecimals(1);
    effect->setValue(100 * m_options.minimumEffect);
    effect->setSuffix("%");
    effect->setToolTip("A smaller change is called the same");
    auto* changed = named(new QCheckBox("The kernel changed"), "The kernel changed");
    changed->setToolTip(
        "Then a shift in every config is real. Otherwise, configs that are in both runs show their drift.");
    const auto apply = [this, effect, changed] {
        m_options.minimumEffect = effect->value() / 100;
        m_options.usesControls = !changed->isChecked();
        m_options.baseline = std::max(0, m_baselineChooser->currentIndex());
        refresh();
    };
    connect(effect, &QDoubleSpinBox::valueChanged, this, apply);
    connect(changed, &QCheckBox::toggled, this, apply);
    connect(m_baselineChooser, &QComboBox::currentIndexChanged, this, apply);
    m_roles = makeButton("Columns…", [this] {
        for (const auto& run : m_runs) {
            if (!run->guessedParameters.empty()) emit rolesRequested(run);
        }
    });
    m_roles->setToolTip("Say which of a table's columns are parameters, and which are part of the shape");
    m_settings =
        widgetOf(rowOf({changed, makeLabel("Minimum effect"), effect, makeLabel("Baseline"), m_baselineChooser}));
    return rowOf({makeButton("Add runs…", [this] { emit browseRequested(); }),
                  makeButton("Diff two traces…", [this] { emit diffRequested(); }), m_roles, Stretch(), m_settings});
}

QWidget* ComparePage::makeRunPanel() {
    const auto showDetails = [this] { emit detailsRequested(selectedRun()); };
    connect(m_runTable, &DataTable::rowActivated, this, showDetails);
    const auto forgetPairs = [this] {
        m_options.pairs.clear();
        refresh();
    };
    return widgetOf(columnOf({m_runTable, rowOf({makeButton("Remove run", [this] { removeRun(selectedRun().get()); }),
                                                 makeButton("Show every config", showDetails),
                                                 makeButton("Undo pairing by hand", forgetPairs), Stretch()})},
                             4));
}

std::shared_ptr<const Run> ComparePage::selectedRun() const {
    const auto& runs = std::static_pointer_cast<const Comparison>(m_runTable->tableModel().content().owner)->runs;
    return runs[m_runTable->selectedRow().value_or(RowRef{false, runs.size() - 1}).index];
}

void ComparePage::addRuns(const std::vector<std::shared_ptr<const Run>>& runs) {
    std::map<std::string, std::size_t> indexOf;
    for (const auto& run : m_runs) indexOf.emplace(run->source, indexOf.size());
    for (const auto& run : runs) {
        const auto [entry, isNew] = indexOf.try_emplace(run->source, m_runs.size());
        (isNew ? m_runs.emplace_back() : m_runs[entry->second]) = run;
    }
    refresh();
    emit runsChanged();
}

void ComparePage::removeRun(const Run* run) {
    const auto found = std::ranges::find(m_runs, run, &std::shared_ptr<const Run>::get);
    if (found == m_runs.end()) return;
    const auto index = static_cast<std::size_t>(found - m_runs.begin());
    std::size_t& baseline = m_options.baseline;
    baseline = index == baseline ? 0 : index < baseline ? baseline - 1 : baseline;
    m_runs.erase(found);
    refresh();
    emit runsChanged();
}

void ComparePage::refresh() {
    m_comparing.cancel();
    if (m_runs.empty()) return setCurrentIndex(0);
    m_options.baseline = std::min(m_options.baseline, m_runs.size() - 1);
    m_comparing.start(
        [runs = m_runs, options = m_options](const Progress&) {
            const auto comparison = std::make_shared<const Comparison>(compareRuns(runs, options));
            return std::pair(comparison, headlineOf(comparison));
        },
        [this](const auto& result) { display(result.first, result.second); });
}

void ComparePage::display(const std::shared_ptr<const Comparison>& comparison, const ComparisonHeadline& headline) {
    const bool isAlone = comparison->runs.size() == 1;
    // One case of one run has nothing to stand beside, so its configs take the page.
    if (const bool isOneCase = isAlone && comparison->rows.size() == 1;
        std::exchange(m_isOneCase, isOneCase) != isOneCase)
        m_views->setCurrentWidget(isOneCase ? static_cast<QWidget*>(m_explorer) : m_shapes);
    m_settings->setHidden(isAlone);
    setCurrentIndex(1);
    showRuns(comparison);
    m_roles->setVisible(std::ranges::any_of(m_runs, [](const auto& run) { return !run->guessedParameters.empty(); }));
    m_verdict->setFont(fontOf(contains(headline.lead, "\n") ? TextRole::Heading : TextRole::Title));
    m_verdict->setText(qs(printable(headline.lead, "\n")));
    m_grounds->setText(qs(printable(headline.grounds)));
    m_grounds->setHidden(headline.grounds.empty());
    std::vector<std::string> warnings = comparison->warnings;
    if (const std::size_t unpaired = describeUnpaired(*comparison).size(); unpaired > 0)
        warnings.push_back(
            fmt::format("No partner in every run for {}; select one to pair it by hand.", counted(unpaired, "case")));
    m_warnings->setMessage(qs(joined(warnings, "\n")));
    m_explorer->display(comparison);
    m_lists->display(comparison);
    m_shapes->display(comparison);
    const InsidePair::Choices sampled = InsidePair::choicesIn(comparison->runs);
    m_views->setTabVisible(m_views->indexOf(m_insides), !sampled.empty());
    m_insides->display(sampled, sampled, true);
}

void ComparePage::showRuns(const std::shared_ptr<const Comparison>& comparison) {
    const QSignalBlocker quiet(m_baselineChooser);
    m_baselineChooser->clear();
    std::vector<std::size_t> indices;
    for (const std::string& label : comparison->labels) {
        m_baselineChooser->addItem(qs(printable(label)));
        indices.push_back(indices.size());
    }
    m_baselineChooser->setCurrentIndex(static_cast<int>(comparison->baseline));
    const std::vector<Column<std::size_t>> columns = {
        {{"Run", "run"}, [comparison](std::size_t run) { return comparison->labels[run]; }},
        {{"Speed-up", "speedup", Format::Ratio, "The geometric mean over the cases it shares with the baseline"},
         [comparison](std::size_t run) { return comparison->totals[run].speedup; }},
        {{"Verdict", "verdict"},
         [comparison](std::size_t run) {
             return run == comparison->baseline ? "baseline" : nameOf(comparison->totals[run].verdict);
         }},
        {{"Device, source and timing", "conditions"},
         [comparison](std::size_t run) { return describeConditions(*comparison->runs[run]); }}};
    m_runTable->setContent(
        {.rows = {std::move(indices), columns}, .owner = comparison, .style = [](RowRef row, const Heading& heading) {
             return heading.key == "run" ? CellStyle{.swatchRgb = seriesColour(row.index).rgb() & 0xFFFFFF}
                                         : CellStyle();
         }});
}

} // namespace ks
