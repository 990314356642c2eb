#include "widgets/pages/trace/code/code_page.h"

#include "model/cache/remote_copies.h"
#include "model/io/source_text.h"
#include "model/qt/strings.h"
#include "model/report/lines_report.h"
#include "widgets/common/controls.h"
#include "widgets/common/machine_chooser.h"
#include "widgets/common/messages.h"
#include "widgets/pages/trace/code/editor_button.h"
#include "widgets/pages/trace/code/line_panel.h"
#include "widgets/pages/trace/code/source_view.h"
#include "widgets/pages/trace/overview/run_strip.h"
#include "widgets/tables/data_table.h"

namespace ks {
namespace {

std::uint64_t identityOfLine(const ProgramLine& line) { return std::hash<std::string>()(line.file) + line.number; }

/// The report's, with the code first and one figure for all that a line costs.
std::vector<Column<LineCost>> costliestColumns(const std::vector<LineCost>& lines) {
    const double mostNs = lines.front().costNs();
    std::vector<Column<LineCost>> columns = lineColumns();
    if (std::ranges::all_of(lines, [&](const LineCost& one) { return one.line.file == lines.front().line.file; }))
        columns.front() = {{"Line", "", Format::Count}, [](const LineCost& one) { return one.line.number; }};
    std::ranges::rotate(columns, columns.end() - 1);
    columns.front().hover = &describeCost;
    columns.insert(columns.begin() + 2,
                   {{"Cost", "", Format::Time, "The GPU's work and its idle time together"},
                    &LineCost::costNs,
                    [mostNs](const LineCost& cost) {
                        const Theme& theme = Theme::current();
                        return CellStyle{.barFraction = cost.costNs() / std::max(1.0, mostNs),
                                         .barRgb = (cost.idleNs > cost.gpuNs ? theme.warning : theme.accent).rgb()};
                    }});
    return columns;
}

} // namespace

CodePage::CodePage(TraceDocument& document)
    : TracePage(document), m_headline(named(makeLabel({}, TextRole::Heading, true), "Headline of the code")),
      m_strip(new RunStrip), m_coverage(named(new ElidedLabel(TextRole::Label), "Coverage")),
      m_fileName(named(new ElidedLabel(TextRole::Strong), "File")),
      m_fileNote(named(new ElidedLabel(TextRole::Label), "Origin of the source")), m_machine(new MachineChooser),
      m_origin(widgetOf(rowOf({{m_fileNote, 1}, makeLabel("Read it from", TextRole::Label), m_machine}))),
      m_editor(new EditorButton), m_lines(new DataTable("Costliest lines")), m_source(new SourceView),
      m_panel(new LinePanel(document)) {
    QComboBox* which = makeComboBox("Which lines", {"My files only", "With libraries"});
    QWidget* file = widgetOf(columnOf({rowOf({{m_fileName, 1}, m_editor, which}),
                                       m_origin,
                                       {splitOf("Source and line", Qt::Vertical, {{m_source, 5}, {m_panel, 3}}), 1}}));
    setContent(columnOf({m_headline,
                         cardOf(columnOf({m_strip})),
                         {splitOf("Lines and source", Qt::Horizontal, {{m_lines, 2}, {file, 3}}), 1},
                         m_coverage}));
    m_lines->columns().setOptional({"Line", "Host waits", "GPU idles", "GPU works", "Launches"});

    m_machine->setToolTip("The machine that the program ran on. A file is shown only if it is as it was then.");
    m_machine->setMinimumContentsLength(14);
    m_machine->choose(qs(launcherOfCopy(document.trace().source)));
    m_origin->hide();
    m_editor->hide();

    m_editor->onFailure = [&document](const QString& message) { emit document.failed(message); };
    m_reading.onFailure = [this](const QString& message) {
        m_fileNote->setLine("That machine did not answer, so these lines come from the trace.");
        emit this->document().failed(message);
    };
    connect(m_machine, &MachineChooser::launcherChanged, this, [this] { readFile({}); });
    m_strip->onInterruption = [this](const Interruption& one) { emit rangeRequested(one.range); };
    m_panel->onRange = [this](TimeRange range) { emit rangeRequested(range); };
    m_panel->onEvent = [this](EventId event) { emit eventRequested(event); };
    m_source->onChosen = [this](int number) { showLine({.file = m_chosen.file, .number = number}); };
    connect(m_lines, &DataTable::rowSelected, this, [this](RowRef row) { showLine(m_costs->lines[row.index].line); });
    connect(which, &QComboBox::currentIndexChanged, this, [this](int index) {
        m_which = static_cast<WhichLines>(index);
        m_shownFor = nullptr;
        m_chosen = {};
        refresh();
    });
    connect(&document, &TraceDocument::analysisChanged, this, &CodePage::refresh);
    showContent();
}

void CodePage::showEvent(QShowEvent* event) {
    TracePage::showEvent(event);
    refresh();
}

void CodePage::refresh() {
    const std::shared_ptr<const TraceAnalysis> analysis = document().analysis();
    if (!isVisible() || std::exchange(m_shownFor, analysis) == analysis) return;
    m_headline->setText(qs(printable(withQuotes(analysis->diagnosis.headline))));
    m_strip->display(analysis->meaning);
    m_costing.start(
        [analysis, which = m_which](const Progress& progress) {
            return std::make_shared<const LineCosts>(costLines(analysis->meaning, analysis->filter, which, progress));
        },
        std::bind_front(&CodePage::display, this));
}

void CodePage::display(const std::shared_ptr<const LineCosts>& costs) {
    m_costs = costs;
    m_shownFile.reset();
    if (costs->lines.empty())
        return showEmptyState().setReason("code-slash", "No line of your code is in view",
                                          "Choose another part of the trace. A CUDA C++ program has lines only if it "
                                          "is compiled with -g.");
    showContent();
    m_coverage->setLine(qs(describeLineCoverage(*costs)));
    m_lines->setContent({.rows = {sharedMember(costs, &LineCosts::lines), costliestColumns(costs->lines)},
                         .owner = costs,
                         .identity = [costs](RowRef row) { return identityOfLine(costs->lines[row.index].line); }});
    showLine(m_chosen.number > 0 ? m_chosen : costs->lines.front().line);
}

void CodePage::showLine(const ProgramLine& line) {
    m_chosen = line;
    if (!m_costs || m_costs->lines.empty()) return;
    m_lines->selectRow(false, identityOfLine(m_chosen));
    if (m_shownFile == m_chosen.file) return displayChosen();
    m_shownFile.reset();
    readFile({});
}

/// What this machine has is shown first, since another may be slow to answer.
void CodePage::readFile(const std::string& launcher) {
    m_reading.start(
        [trace = document().sharedTrace(), file = m_chosen.file, launcher,
         remote = document().remoteSource](const Progress& progress) {
            return sourceIn(*trace, file, launcher.empty() ? RemoteSource() : remote(launcher, progress.stop));
        },
        [this, wasLocal = launcher.empty()](const HeldFile& file) {
            displayFile(file);
            if (!wasLocal || file.whyNotWhole.empty() || m_machine->launcher().empty()) return;
            m_fileNote->setLine("Asking that machine…");
            readFile(m_machine->launcher());
        });
}

void CodePage::displayFile(const HeldFile& file) {
    std::map<int, SourceView::Line> lines;
    for (const auto& [number, text] : file.lines) lines[number] = {number, SourceView::shownText(text)};
    for (const LineCost& cost : m_costs->lines) {
        if (cost.line.file != m_chosen.file) continue;
        const int number = cost.line.number;
        SourceView::Line& line =
            lines.try_emplace(number, SourceView::Line{number, qs("in " + printable(cost.line.function))})
                .first->second;
        line.gpuNs = cost.gpuNs;
        line.idleNs = cost.idleNs;
    }
    std::vector<SourceView::Line> inOrder;
    inOrder.reserve(lines.size());
    for (auto& [number, line] : lines) inOrder.push_back(std::move(line));
    m_source->display(std::move(inOrder), m_costs->lines.front().costNs());
    m_shownFile = m_chosen.file;
    m_fileName->setLine(qs(printable(Path(m_chosen.file).filename().string())));
    m_fileName->setToolTip(plainToolTip(m_chosen.file));
    m_fileOnDisk = qs(file.onDisk.string());
    m_origin->setVisible(file.onDisk.empty() && !document().trace().rows<SourceFile>().empty());
    m_fileNote->setLine(file.whyNotWhole.empty() ? "This is the file as it ran." : qs(file.whyNotWhole));
    displayChosen();
}

void CodePage::displayChosen() {
    const auto cost = std::ranges::find(m_costs->lines, identityOfLine(m_chosen),
                                        [](const LineCost& one) { return identityOfLine(one.line); });
    m_source->select(m_chosen.number);
    m_editor->setPlace(m_fileOnDisk, m_chosen.number);
    m_panel->display(cost != m_costs->lines.end() ? *cost : LineCost{m_chosen}, m_costs->isPerStep, m_which);
}

} // namespace ks
