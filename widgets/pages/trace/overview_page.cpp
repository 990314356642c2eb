#include "widgets/pages/trace/overview_page.h"

#include "model/qt/strings.h"
#include "model/report/steps_report.h"
#include "model/report/summary_report.h"
#include "model/report/tables/kernel_tables.h"
#include "widgets/charts/plots.h"
#include "widgets/common/controls.h"
#include "widgets/common/theme.h"
#include "widgets/pages/finding_list.h"
#include "widgets/tables/kernel_table.h"

#include <QHBoxLayout>
#include <QLineEdit>

namespace ks {
namespace {

/// Loading weights can outweigh the whole loop, and would then be taken for the program's cost.
std::string describeWorkOutsideSteps(const TraceAnalysis& analysis, const Filter& filter) {
    constexpr double kNoticeableShare = 0.2;
    if (filter.phase || filter.step || filter.range || !analysis.meaning.hasSteps()) return {};
    const Trace& trace = analysis.meaning.trace();
    double allNs = 0, outsideNs = 0;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        const auto ns = static_cast<double>(trace.events.durationNs[gpu.event]);
        allNs += ns;
        if (analysis.meaning.stepOf(gpu) == kOutsideSteps) outsideNs += ns;
    }
    if (outsideNs <= kNoticeableShare * allNs) return {};
    return fmt::format("{:.0f}% of the GPU time below is outside the steps; choose a phase above to leave it out.",
                       100 * outsideNs / allNs);
}

} // namespace

OverviewPage::OverviewPage(TraceDocument& document)
    : TracePage(document), m_sentence(named(makeLabel({}, TextRole::Heading, true), "Headline")),
      m_caveat(named(makeLabel({}, TextRole::Muted, true), "Caveat")), m_findings(new FindingList),
      m_chart(new PlotView("Category chart")), m_categories(new DataTable("Categories")) {
    constexpr std::size_t kTopKernels = 20;
    auto* kernels = new KernelTable(document, "Top kernels");
    kernels->setRowLimit(kTopKernels);
    QFont larger = m_sentence->font();
    larger.setPointSizeF(1.3 * larger.pointSizeF());
    m_sentence->setFont(larger);
    QLineEdit* unprofiled =
        makeNumberField("Step time without the profiler", "ms", [&document](std::optional<double> ms) {
            document.setUnprofiledNs(ms ? std::optional(*ms * 1e6) : std::nullopt);
        });
    m_figuresPlace = rowOf({});
    setContent(columnOf({
        m_sentence,
        rowOf({{m_caveat, 1}, makeLabel("Step without the profiler"), unprofiled}),
        m_figuresPlace,
        {rowOf({{columnOf({makeLabel("What to fix", TextRole::Heading),
                           {m_findings, 6},
                           makeLabel("Top kernels", TextRole::Heading),
                           {kernels, 4}}),
                 3},
                {columnOf({rowOf({makeLabel("GPU time by category", TextRole::Heading),
                                  makeLabel("Click one for its kernels", TextRole::Muted), Stretch()}),
                           {m_chart, 6},
                           {m_categories, 4}}),
                 2}}),
         1},
    }));
    m_findings->onFollowed = [this](const Finding& finding) {
        if (!finding.kernels) return emit eventRequested(finding.event);
        this->document().setFilter(&FilterChoice::selection, finding.kernels);
        emit pageRequested(Page::Kernels);
    };
    m_findings->onTried = [&document](const std::string& key, const Changes& changes) {
        document.setTrial(key, changes);
    };
    connect(&document, &TraceDocument::trialsChanged, this, &OverviewPage::tickFindings);
    m_chart->onClicked = [this](std::size_t row) { openCategory(row); };
    for (const auto signal : {&DataTable::rowClicked, &DataTable::rowActivated}) {
        connect(m_categories, signal, this, [this](RowRef row) { openCategory(row.index); });
        connect(kernels, signal, this, [this] { emit pageRequested(Page::Kernels); });
    }
    connect(&document, &TraceDocument::analysisChanged, this, &OverviewPage::refresh);
    refresh();
}

void OverviewPage::showFigures() {
    const TraceAnalysis& analysis = *document().analysis();
    const Interpretation& meaning = analysis.meaning;
    std::vector<std::pair<Heading, Cell>> figures = inferenceFigures(meaning);
    const auto judged = std::ranges::find(analysis.steps.phases, analysis.steps.phase, &PhaseSummary::phase);
    const bool infers = std::ranges::any_of(figures, [](const auto& figure) { return !figure.first.title.empty(); });
    if (!infers && meaning.hasSteps() && judged != analysis.steps.phases.end())
        figures.push_back({{"Each step", "", Format::Time, "The median period"}, judged->wallNs});
    for (auto& figure : headlineFigures(analysis.summary,
                                        meaning.hasSteps() ? std::optional(analysis.steps.stepCount) : std::nullopt)) {
        if (!infers || (figure.first.key != "wall_us" && figure.first.key != "gpu.events"))
            figures.push_back(std::move(figure));
    }

    QBoxLayout* tiles = rowOf({});
    for (const auto& [heading, value] : figures) {
        if (heading.title.empty()) continue;
        auto* tile = new QFrame;
        tile->setFrameShape(QFrame::StyledPanel);
        tile->setBackgroundRole(QPalette::Base);
        tile->setAutoFillBackground(true);
        tile->setToolTip(plainToolTip(heading.help));
        tile->setLayout(
            columnOf({makeLabel(qs(heading.title), TextRole::Muted),
                      named(makeLabel(qs(value.shown(heading.format)), TextRole::Title), qs(heading.title))},
                     5));
        tile->layout()->setSpacing(0);
        tiles->addWidget(tile, 1);
    }
    delete std::exchange(m_figures, widgetOf(tiles));
    m_figuresPlace->addWidget(m_figures);
    m_figures->show();
}

void OverviewPage::tickFindings() {
    m_findings->tick([this](const std::string& key) { return document().trials().contains(key); });
}

void OverviewPage::openCategory(std::size_t row) {
    document().setFilter(&FilterChoice::category, document().analysis()->summary.categories.at(row).id);
    emit pageRequested(Page::Kernels);
}

void OverviewPage::refresh() {
    showContentIfGpuWork();
    const Diagnosis& diagnosis = document().analysis()->diagnosis;
    m_sentence->setText(qs(printable(withQuotes(diagnosis.headline))));
    const TraceAnalysis& analysis = *document().analysis();
    std::vector<std::string> sentences{analysis.steps.phases.empty() ? "" : describeLoop(analysis.meaning),
                                       describeWorkOutsideSteps(analysis, analysis.filter), describeSampling(analysis),
                                       diagnosis.caveat};
    std::erase(sentences, "");
    m_caveat->setText(qs(printable(withQuotes(joined(sentences, " ")))));
    m_findings->display(diagnosis.findings, diagnosis.advice);
    tickFindings();
    showFigures();
    const auto summary = sharedMember(document().analysis(), &TraceAnalysis::summary);
    BarPlot plot{.valueAxis = "GPU time"};
    for (const CategoryTotal& total : summary->categories) {
        plot.rows.push_back(
            {qs(total.category.label),
             {{static_cast<double>(total.timeNs), colourOf(total.category.rgb), qs(formatPercent(total.percent))}},
             fmt::format("{}: {:.3f} µs in {}", total.category.label, toMicroseconds(total.timeNs),
                         counted(total.count, "launch"))});
    }
    m_chart->display(std::move(plot));
    m_categories->setContent({.rows = {sharedMember(summary, &Summary::categories), categoryColumns()},
                              .identity = [summary](RowRef row) { return summary->categories[row.index].id; }});
}

} // namespace ks
