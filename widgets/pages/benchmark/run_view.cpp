#include "widgets/pages/benchmark/run_view.h"

#include "model/qt/strings.h"
#include "model/report/bandwidth_colour.h"
#include "model/report/tables/run_tables.h"
#include "model/run/config_text.h"
#include "widgets/common/bandwidth_legend.h"
#include "widgets/common/controls.h"
#include "widgets/common/messages.h"
#include "widgets/pages/benchmark/case_charts.h"
#include "widgets/tables/data_table.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>

namespace ks {
namespace {

const ConfigRow& rowOf(const RunTable& table, RowRef row) {
    return (row.isGroup ? table.cases : table.configs)[row.index];
}

std::uint64_t identityOf(std::size_t caseIndex, std::size_t configIndex) { return caseIndex << 32 | configIndex; }

CellStyle styleOf(const ConfigRow& row, bool isGroup, const Heading& heading) {
    const bool waiting =
        row.outcome == status::kPending || row.outcome == status::kUntried || row.outcome == status::kCancelled;
    const bool failed = !waiting && (row.config == nullptr || !row.config->ok());
    CellStyle style{.strong = isGroup ? heading.key == "config" : row.isBest,
                    .muted = waiting || (!isGroup && row.config->droppedInRound),
                    .trouble = failed && heading.key == "result"};
    if (heading.key == "gbps" && row.percentOfPeak) style.fillRgb = viridis(*row.percentOfPeak / 100);
    return style;
}

std::string toolTipOf(const RunTable& table, RowRef ref, const Heading& heading) {
    const ConfigRow& row = rowOf(table, ref);
    if (heading.key == "gbps" && row.percentOfPeak) {
        return fmt::format("{} of {} GB/s, {}", formatPercent(*row.percentOfPeak),
                           formatNumber(*table.run->referenceGbps()),
                           table.run->peakGbps ? "the device's peak" : "the copy rate measured in this run");
    }
    if (heading.format != Format::Text) return {};
    if (!ref.isGroup) return row.label + '\n' + row.config->message;
    return fmt::format("{}\n{}{}", row.label, row.config != nullptr ? "Best: " + row.config->name + '\n' : "",
                       table.run->cases[row.caseIndex].message);
}

/// The table's own columns, with configs named by their values alone: full names would leave no room for figures.
/// A case's row names its winner.
std::vector<Column<ConfigRow>> compactColumns(const Run& run, bool ofCases) {
    std::vector<std::vector<std::string>> varying;
    varying.reserve(run.cases.size());
    for (const Case& benchCase : run.cases) varying.push_back(varyingParameters(benchCase));
    std::vector<Column<ConfigRow>> columns = configColumnsFor(run);
    const auto winner = [varying, ofCases](const ConfigRow& row) -> Cell {
        if (!ofCases || row.config == nullptr) return "";
        return varying[row.caseIndex].size() > 1 ? compactName(*row.config, varying[row.caseIndex]) : row.config->name;
    };
    columns.insert(columns.begin() + 1,
                   {{"Winner", "", Format::Text, "Hover over it for the parameters' names"}, winner});
    if (ofCases) return columns;
    columns.front().value = [varying](const ConfigRow& row) {
        return row.label.size() > 36 && varying[row.caseIndex].size() > 1
                   ? compactName(*row.config, varying[row.caseIndex])
                   : row.label;
    };
    return columns;
}

} // namespace

RunView::RunView()
    : m_conditions(new ElidedLabel), m_whole(new ElidedLabel(TextRole::Body)),
      m_warnings(named(new Banner(Banner::Kind::Warning), "Run warnings")), m_table(new DataTable("Results")),
      m_charts(new CaseCharts) {
    QWidget* splitter = splitOf("Results", Qt::Vertical, {{m_table, 9}, {m_charts, 11}});
    setLayout(columnOf({rowOf({{m_conditions, 1}, new BandwidthLegend}), m_whole, m_warnings, {splitter, 1}}));
    m_table->columns().setOptional({"Winner", "TFLOP/s", "vs best", "Regs", "±", "Shared", "Spills", "Bytes"});
    m_table->extendMenu = [this](QMenu& menu) { addCopyActions(menu); };
    connect(m_table, &DataTable::rowSelected, this, &RunView::showCharts);
    m_charts->onConfigClicked = [this](std::size_t config) {
        m_table->selectRow(false, identityOf(m_charts->caseIndex(), config));
        showCharts();
    };
}

const ConfigRow& RunView::rowAt(RowRef row) const {
    return rowOf(*std::static_pointer_cast<const RunTable>(m_table->tableModel().content().owner), row);
}

void RunView::startAfresh() { m_table->selectRow(false, std::nullopt); }

void RunView::display(const std::shared_ptr<const RunTable>& table) {
    const Run& run = *table->run;
    m_conditions->setLine(qs(describeConditions(run)));
    std::vector<std::string> wholes;
    std::ranges::transform(run.whole, std::back_inserter(wholes), describeWhole);
    m_whole->setLine(qs(joined(wholes, " · ")));
    m_whole->setVisible(!wholes.empty());
    if (!m_shown || m_shown->run->warnings != run.warnings) m_warnings->setMessage(qs(joined(run.warnings, "\n")));
    m_shown = table;

    TableContent content{.rows = {sharedMember(table, &RunTable::configs), compactColumns(run, false)},
                         .groups = Table(sharedMember(table, &RunTable::cases), compactColumns(run, true)),
                         .owner = table};
    for (const ConfigRow& row : table->configs) content.groupOf.push_back(row.caseIndex);
    content.identity = [table](RowRef row) {
        return identityOf(rowOf(*table, row).caseIndex, row.isGroup ? 0 : rowOf(*table, row).configIndex);
    };
    content.style = [table](RowRef row, const Heading& heading) {
        return styleOf(rowOf(*table, row), row.isGroup, heading);
    };
    content.toolTip = [table](RowRef row, const Heading& heading) { return toolTipOf(*table, row, heading); };
    m_table->setGroupsStartOpen(run.cases.size() == 1);
    m_table->setContent(std::move(content));
    showCharts();
}

void RunView::showCharts() {
    if (m_shown->cases.empty()) return;
    if (const auto selected = m_table->selectedRow(); selected && rowAt(*selected).caseIndex < m_shown->cases.size()) {
        const ConfigRow& row = rowAt(*selected);
        return m_charts->display(m_shown, row.caseIndex,
                                 selected->isGroup ? std::nullopt : std::optional(row.configIndex));
    }
    std::size_t latest = 0;
    for (const ConfigRow& row : m_shown->cases) latest = row.standing.medianUs ? row.caseIndex : latest;
    m_charts->display(m_shown, latest, std::nullopt);
}

void RunView::addCopyActions(QMenu& menu) const {
    const auto selected = m_table->selectedRow();
    if (!selected || rowAt(*selected).config == nullptr) return;
    for (const ConfigFormat& format : kConfigFormats) {
        menu.addAction(QString("Copy as ") + format.name, [text = qs(format.write(rowAt(*selected).config->params))] {
            QApplication::clipboard()->setText(text);
        });
    }
    menu.addSeparator();
}

} // namespace ks
