#include "widgets/pages/benchmark/run_view.h"

#include "model/qt/strings.h"
#include "model/report/tables/run_tables.h"
#include "model/run/config_text.h"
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

bool isAbovePeak(const Run& run, const ConfigRow& row) { return run.peakGbps && row.gbps > run.peakGbps; }

CellStyle styleOf(const Run& run, const ConfigRow& row, bool isGroup, const Heading& heading) {
    const bool waiting =
        row.outcome == status::kPending || row.outcome == status::kUntried || row.outcome == status::kCancelled;
    const bool failed = !waiting && (row.config == nullptr || !row.config->ok());
    CellStyle style{.strong = isGroup ? heading.key == "config" : row.isBest,
                    .muted = waiting || (!isGroup && row.config->droppedInRound),
                    .trouble = failed && heading.key == "result"};
    if (heading.key == "gbps" && row.percentOfPeak) style = bandwidthMeterOf(row);
    if (heading.key == "gbps" && isAbovePeak(run, row)) style = {.trouble = true};
    if (heading.title == "Problems") style.trouble = true;
    return style;
}

std::string toolTipOf(const RunTable& table, RowRef ref, const Heading& heading) {
    const ConfigRow& row = rowOf(table, ref);
    if (heading.key == "gbps" && isAbovePeak(*table.run, row))
        return fmt::format("That is above the device's peak of {} GB/s, so some of these bytes came from a cache or "
                           "were never moved.",
                           formatNumber(*table.run->peakGbps));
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

/// "2 wrong, 1 failed", which would otherwise be hidden while a case's row is closed.
std::string problemsOf(const Case& benchCase) {
    std::size_t wrong = 0, failed = 0;
    for (const Config& config : benchCase.configs) {
        if (config.status == status::kWrong || config.status == status::kOverrun)
            ++wrong;
        else if (!config.ok() && config.status != status::kPending && config.status != status::kUntried &&
                 config.status != status::kCancelled)
            ++failed;
    }
    std::vector<std::string> parts;
    if (wrong > 0) parts.push_back(fmt::format("{} wrong", wrong));
    if (failed > 0) parts.push_back(fmt::format("{} failed", failed));
    return joined(parts, ", ");
}

/// By case. It is blank where no config is in use, since a dash would mean unknown.
std::vector<Cell> slowdownsInUse(const RunTable& table) {
    std::vector<Cell> slowdowns(table.cases.size(), Cell(std::string()));
    for (const ConfigRow& row : table.configs) {
        if (row.config->chosen) slowdowns[row.caseIndex] = row.slowdown;
    }
    return slowdowns;
}

/// The report's columns, with configs named in short. A case's row names its winner, and counts its problems.
std::vector<Column<ConfigRow>> compactColumns(const RunTable& table, bool ofCases) {
    const std::shared_ptr<const Run>& run = table.run;
    std::vector<std::vector<std::string>> varying;
    std::ranges::transform(run->cases, std::back_inserter(varying), varyingParameters);
    const auto nameOf = [varying](const ConfigRow& row) { return labelledName(*row.config, varying[row.caseIndex]); };

    std::vector<Column<ConfigRow>> columns = configColumnsFor(*run);
    if (std::ranges::none_of(table.configs, [](const ConfigRow& row) { return row.tflops >= 1; })) {
        *std::ranges::find(columns, "tflops", [](const auto& column) { return column.heading.key; }) = {
            {"GFLOP/s", "gflops", Format::Number, "The workload's FLOPs over time"},
            [](const ConfigRow& row) { return row.tflops ? Cell(*row.tflops * 1e3) : Cell(); }};
    }
    columns.insert(
        columns.begin() + 2,
        {{"Problems", "", Format::Text, "Configs whose output is wrong, or that did not run"},
         [run, ofCases](const ConfigRow& row) { return ofCases ? problemsOf(run->cases[row.caseIndex]) : ""; }});
    columns.insert(
        columns.begin() + 1,
        {{"Winner", "", Format::Text, "The parameters that vary; hover for the whole config"},
         [nameOf, ofCases](const ConfigRow& row) { return ofCases && row.config != nullptr ? nameOf(row) : ""; }});
    Column<ConfigRow>& against =
        *std::ranges::find(columns, "slowdown", [](const auto& column) { return column.heading.key; });
    if (ofCases)
        against.value = [slowdowns = slowdownsInUse(table)](const ConfigRow& row) { return slowdowns[row.caseIndex]; };
    against.heading.help = "Its time over the best config's. A kernel's row has that of the config in use";
    if (!ofCases)
        columns.front().value = [nameOf](const ConfigRow& row) {
            return row.label.size() > 36 ? nameOf(row) : row.label;
        };
    return columns;
}

} // namespace

RunView::RunView()
    : m_conditions(makeLabel({}, TextRole::Muted, true)), m_whole(new ElidedLabel(TextRole::Body)),
      m_warnings(named(new Banner(Banner::Kind::Warning), "Run warnings")), m_table(new DataTable("Results")),
      m_charts(new CaseCharts) {
    QWidget* splitter = splitOf("Results", Qt::Vertical, {{m_table, 9}, {m_charts, 11}});
    setLayout(columnOf({m_conditions, m_whole, m_warnings, {splitter, 1}}));
    m_table->columns().setOptional(
        {"Winner", "TFLOP/s", "GFLOP/s", "vs best", "Regs", "±", "Shared", "Spills", "Bytes"});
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
    const bool hasResources =
        std::ranges::any_of(table->configs, [](const ConfigRow& row) { return row.config->registers.has_value(); });
    m_conditions->setText(
        qs(printable(describeConditions(run)) +
           (hasResources ? "" : ". A run on a GPU here also shows registers, spills and shared memory.")));
    std::vector<std::string> wholes;
    std::ranges::transform(run.whole, std::back_inserter(wholes), describeWhole);
    m_whole->setLine(qs(joined(wholes, " · ")));
    m_whole->setVisible(!wholes.empty());
    if (!m_shown || m_shown->run->warnings != run.warnings) m_warnings->setMessage(qs(joined(run.warnings, "\n")));
    m_shown = table;

    TableContent content{.rows = {sharedMember(table, &RunTable::configs), compactColumns(*table, false)},
                         .groups = Table(sharedMember(table, &RunTable::cases), compactColumns(*table, true)),
                         .owner = table};
    for (const ConfigRow& row : table->configs) content.groupOf.push_back(row.caseIndex);
    content.identity = [table](RowRef row) {
        return identityOf(rowOf(*table, row).caseIndex, row.isGroup ? 0 : rowOf(*table, row).configIndex);
    };
    content.style = [table](RowRef row, const Heading& heading) {
        return styleOf(*table->run, rowOf(*table, row), row.isGroup, heading);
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
