#include "widgets/pages/trace/overview/overview_page.h"

#include "model/qt/strings.h"
#include "model/report/steps_report.h"
#include "model/report/summary_report.h"
#include "widgets/common/controls.h"
#include "widgets/common/figure_row.h"
#include "widgets/pages/finding_list.h"
#include "widgets/pages/trace/overview/phase_card.h"
#include "widgets/pages/trace/overview/run_card.h"
#include "widgets/tables/kernel_table.h"

#include <QLineEdit>

namespace ks {
namespace {

QString sentenceOf(const std::string& text) { return qs(printable(withQuotes(text))); }

std::vector<FigureRow::Figure> figuresOf(const std::vector<std::pair<Heading, Cell>>& all,
                                         const std::set<std::string>& leftOut) {
    std::vector<FigureRow::Figure> figures;
    for (const auto& [heading, value] : all) {
        if (!heading.title.empty() && value.known() && !leftOut.contains(heading.title))
            figures.push_back({heading.title, value.shown(heading.format), heading.help});
    }
    return figures;
}

} // namespace

OverviewPage::OverviewPage(TraceDocument& document)
    : TracePage(document), m_sentence(named(makeLabel({}, TextRole::Title, true), "Headline")),
      m_caveat(named(makeLabel({}, TextRole::Muted, true), "Caveat")),
      m_prediction(named(makeLabel({}, TextRole::Strong), "Predicted step")), m_scope(makeLabel({}, TextRole::Label)),
      m_totalsScope(makeLabel({}, TextRole::Label)), m_advice(named(makeLabel({}, TextRole::Label, true), "Advice")),
      m_phases(rowOf({})), m_inference(new FigureRow(FigureRow::Look::Inline)),
      m_totals(new FigureRow(FigureRow::Look::Inline)), m_findings(new FindingList(3)) {
    constexpr std::size_t kTopKernels = 20;
    auto* kernels = new KernelTable(document, "Top kernels");
    kernels->showTopOfEachStep(kTopKernels);
    kernels->setMinimumHeight(5 * kControlHeight);
    kernels->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    m_prediction->setForegroundRole(kGoodText);

    QLineEdit* unprofiled = makeNumberField(
        "Step time without the profiler", "ms",
        [&document](std::optional<double> ms) {
            document.setUnprofiledNs(ms ? std::optional(*ms * 1e6) : std::nullopt);
        },
        document.assumptions().unprofiledNs.value_or(0) / 1e6);
    unprofiled->setToolTip(
        "The profiler slows the host. Given this, the verdict and the gains are for the program without it.");
    QWidget* correction = widgetOf(rowOf({makeLabel("Step without the profiler", TextRole::Label), unprofiled}));
    setContent(rowOf({scrollingPageOf(
        columnOf({m_sentence,
                  m_caveat,
                  new RunCard(document, [this](TimeRange range) { emit rangeRequested(range); }),
                  m_phases,
                  rowOf({Stretch(), m_inference}),
                  rowOf({makeLabel("What to fix", TextRole::Heading), m_prediction, Stretch(), correction}),
                  m_findings,
                  rowOf({makeLabel("Kernels", TextRole::Heading), m_scope, Stretch(), m_totalsScope, m_totals}),
                  {columnOf({kernels}), 1}, // A scrolling page honours only a layout's least height.
                  m_advice}))}));
    correction->setVisible(document.trace().hasLaunches && document.analysis()->summary.hasTimeline);

    m_findings->onTimeline = [this](const Finding& finding) {
        emit eventRequested(finding.event);
        if (finding.idle) emit rangeRequested(*finding.idle);
    };
    m_findings->onLine = [this](const Finding& finding) {
        if (finding.isInsideKernel)
            emit insideRequested(finding.event);
        else
            emit lineRequested(*finding.line);
    };
    m_findings->onKernels = [this](const Finding& finding) {
        this->document().setFilter(&FilterChoice::selection, finding.kernels);
        emit pageRequested(Page::Kernels);
    };
    m_findings->onTried = [&document](const std::string& key, const Changes& changes) {
        document.setTrial(key, changes);
    };
    for (const auto signal : {&DataTable::rowClicked, &DataTable::rowActivated})
        connect(kernels, signal, this, [this] { emit pageRequested(Page::Kernels); });
    for (const auto signal : {&TraceDocument::trialsChanged, &TraceDocument::outlookChanged})
        connect(&document, signal, this, &OverviewPage::showPrediction);
    connect(&document, &TraceDocument::analysisChanged, this, &OverviewPage::refresh);
    refresh();
}

void OverviewPage::showPrediction() {
    m_findings->tick([this](const std::string& key) { return document().trials().contains(key); });
    const Outlook* outlook = document().outlook().get();
    const bool predicts =
        outlook != nullptr && outlook->hasChanges && outlook->changed.predictedNs && outlook->unchanged.predictedNs;
    m_prediction->setText(predicts ? QString("%1 → %2").arg(timeText(*outlook->unchanged.meanPredictedNs),
                                                            timeText(*outlook->changed.meanPredictedNs))
                                   : "");
}

void OverviewPage::openCategory(CategoryId category) {
    document().setFilter(&FilterChoice::category, category);
    emit pageRequested(Page::Kernels);
}

void OverviewPage::showPhases(const std::vector<StepPortrait>& portraits) {
    const auto open = std::bind_front(&OverviewPage::openCategory, this);
    const Summary& summary = document().analysis()->summary;
    clearLayout(*m_phases);
    if (portraits.empty() || !summary.hasTimeline) return m_phases->addWidget(makeTotalsCard(summary, open));
    for (const StepPortrait& portrait : portraits)
        m_phases->addWidget(makePhaseCard(document().meaning(), portrait, open));
}

void OverviewPage::refresh() {
    showContentIfGpuWork();
    const TraceAnalysis& analysis = *document().analysis();
    const Interpretation& meaning = analysis.meaning;
    m_portraying.start(
        [shared = document().analysis()](const Progress& progress) { return portraitsOf(*shared, progress); },
        std::bind_front(&OverviewPage::showPhases, this));

    m_sentence->setText(sentenceOf(analysis.diagnosis.headline));
    std::vector<std::string> sentences{analysis.steps.phases.empty() ? "" : describeAccount(meaning),
                                       describeSampling(analysis), analysis.diagnosis.caveat};
    std::erase(sentences, "");
    m_caveat->setText(sentenceOf(joined(sentences, " ")));
    m_caveat->setHidden(sentences.empty());
    QStringList advice{adviceOnColumns(analysis)};
    for (const Note& note : analysis.diagnosis.notes) advice.prepend(sentenceOf(note.message));
    m_advice->setText(advice.join(' ').trimmed());
    m_advice->setHidden(m_advice->text().isEmpty());
    m_findings->display(analysis.diagnosis.findings, analysis.meaning.hasSteps());
    showPrediction();

    // The cards have the first token's time and each token's.
    const auto inference = figuresOf(inferenceFigures(meaning), {"First token", "Each token", "Each round"});
    m_inference->display(inference);
    m_inference->setHidden(inference.empty());
    std::size_t steps = 0;
    for (const PhaseSummary& phase : analysis.steps.phases) steps += phase.phase != Phase::Other ? phase.count : 0;
    m_totals->display(figuresOf(
        headlineFigures(analysis.summary, meaning.hasSteps() ? std::optional(steps) : std::nullopt), {"GPU busy"}));
    const bool isPerStep = hasKernelsPerStep(analysis);
    m_scope->setText(!isPerStep                               ? qs(describeScope(analysis))
                     : analysis.steps.phase == Phase::Prefill ? "in each prefill"
                     : analysis.steps.phase == Phase::Decode  ? "in each decode step"
                                                              : "in each step");
    m_totalsScope->setText(isPerStep ? "Totals " + qs(printable(describeScope(analysis))) + ":  " : "");
}

} // namespace ks
