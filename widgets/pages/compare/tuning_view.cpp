#include "widgets/pages/compare/tuning_view.h"

#include "model/qt/strings.h"
#include "model/report/runs/optimization_report.h"
#include "model/report/runs/tuning_report.h"
#include "model/run/config_text.h"
#include "widgets/common/controls.h"
#include "widgets/common/fact_sheet.h"
#include "widgets/common/messages.h"
#include "widgets/pages/compare/duel_view.h"
#include "widgets/pages/compare/space_charts.h"
#include "widgets/tables/data_table.h"

#include <QApplication>
#include <QClipboard>

namespace ks {

TuningView::TuningView(std::shared_ptr<const TuningResult> result) : m_result(std::move(result)) {
    const std::optional<Optimization>& optimization = m_result->optimization;
    auto* warnings = new Banner(Banner::Kind::Warning);
    QLabel* verdict = named(makeLabel(qs(verdictOf(*m_result)), TextRole::Title, true), "Tuning verdict");
    auto* details = named(new FactSheet, "Tuning details");
    details->begin();
    for (const std::string& line : optimization ? detailsOf(*optimization) : std::vector<std::string>())
        details->addText(line);
    details->finish();
    if (optimization) warnings->setMessage(qs(printable(joined(optimization->warnings, "\n"), "\n")));
    QBoxLayout* page = columnOf({verdict, warnings, makeButtons()}, kPageMargin);
    setLayout(page);
    if (m_result->cases.empty()) {
        page->addWidget(details, 1);
        return;
    }
    auto* gains = new DataTable("Gain of each kernel");
    m_charts = new SpaceCharts;
    m_duel = new DuelView;
    auto* beside = named(new QTabWidget, "About the tuning");
    beside->addTab(m_duel, "Why the winner wins");
    beside->setTabVisible(beside->addTab(details, "The whole search"), optimization.has_value());
    QWidget* below = splitOf("Tuned kernel", Qt::Horizontal, {{m_charts, 3}, {beside, 2}});
    page->addWidget(splitOf("Tuning", Qt::Vertical, {{gains, 2}, {below, 3}}), 1);
    gains->setContent({.rows = caseGainTable(m_result), .identity = [](RowRef row) { return row.index; }});
    connect(gains, &DataTable::rowSelected, this, [this](RowRef row) { showCase(row.index); });
    gains->selectRow(false, 0);
    showCase(0);
}

QLayout* TuningView::makeButtons() {
    QBoxLayout* row = rowOf({});
    const std::optional<Optimization>& optimization = m_result->optimization;
    if (!optimization || optimization->after) {
        const QString command = qs("kernelscope apply " + shellQuoted(m_result->directory) + " -- ");
        QPushButton* copy = makeButton("Copy the command", [command] { QApplication::clipboard()->setText(command); });
        copy->setToolTip("Put it before your own command, to run that with the winners.");
        row->addWidget(copy);
    }
    if (optimization && optimization->after)
        row->addWidget(makeButton("Compare before and after", [this] { onDiffRequested(); }));
    if (!m_result->search->rows.empty())
        row->addWidget(makeButton("Show every config", [this] { onSearchRequested(); }));
    row->addStretch();
    return row;
}

void TuningView::showCase(std::size_t index) {
    const CaseGain& gain = m_result->cases.at(index);
    m_duel->display(gain.duel);
    m_building.start(
        [search = m_result->search, row = gain.row](const Progress&) {
            return std::make_shared<const ParameterSpace>(parameterSpace(search, row));
        },
        [this](const std::shared_ptr<const ParameterSpace>& space) {
            m_charts->display(space);
            m_charts->showPoints(std::make_shared<const std::vector<std::uint32_t>>(space->brushed({})));
        });
}

} // namespace ks
