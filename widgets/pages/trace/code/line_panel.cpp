#include "widgets/pages/trace/code/line_panel.h"

#include "model/qt/strings.h"
#include "widgets/charts/flame_graph.h"
#include "widgets/common/controls.h"
#include "widgets/tables/launch_table.h"

#include <QCheckBox>

namespace ks {
namespace {

std::string describeTimes(const LineCost& cost, bool isPerStep) {
    std::vector<std::string> parts;
    if (cost.gpuNs > 0) parts.push_back("the GPU works for " + formatTime(cost.gpuNs));
    if (cost.idleNs > 0) parts.push_back("the GPU idles for " + formatTime(cost.idleNs));
    if (cost.waitNs > 0) parts.push_back("the host waits for " + formatTime(cost.waitNs));
    if (parts.empty()) return cost.line.place() + " costs the GPU no time.";
    return fmt::format("{}, {}: {}.", cost.line.place(), isPerStep ? "in the mean step" : "in all",
                       joined(parts, "; "));
}

} // namespace

LinePanel::LinePanel(TraceDocument& document)
    : m_document(document), m_figures(named(makeLabel({}, TextRole::Label, true), "Cost of the line")),
      m_finding(named(makeLabel({}, TextRole::Strong, true), "Finding of the line")),
      m_advice(makeLabel({}, TextRole::Body, true)), m_reveal(makeButton("On the timeline",
                                                                         [this] {
                                                                             if (m_cost.idleNs > m_cost.gpuNs)
                                                                                 onRange(m_cost.longestIdle);
                                                                             else
                                                                                 onEvent(m_cost.longestEvent);
                                                                         })),
      m_trial(named(new QCheckBox("What if it were gone"), "What if it were gone")),
      m_launches(new LaunchTable("Kernels of the line", "Kernel")),
      m_flames(new FlameGraph(document.meaning().categories())) {
    named(this, "Line views");
    addTab(scrollingPageOf(columnOf({rowOf({{m_figures, 1}, m_trial, m_reveal}), m_finding, m_advice, Stretch()})),
           "This line");
    addTab(m_launches, "Its kernels");
    addTab(m_flames, "Flame graph");
    m_reveal->hide(); // Until there is a line.
    m_trial->hide();
    m_launches->onActivated = [this](EventId event) { onEvent(event); };
    m_flames->onSelected = [](std::size_t) {};
    connect(this, &QTabWidget::currentChanged, this, &LinePanel::fillCurrentTab);
    connect(m_trial, &QCheckBox::clicked, this, [this](bool on) {
        m_document.setTrial(trialKey(),
                            on ? Changes{.removedLines = {{m_cost.line.file, m_cost.line.number}}} : Changes());
    });
    connect(&document, &TraceDocument::trialsChanged, this,
            [this] { m_trial->setChecked(m_document.trials().contains(trialKey())); });
}

std::string LinePanel::trialKey() const { return fmt::format("line {}:{}", m_cost.line.file, m_cost.line.number); }

void LinePanel::display(const LineCost& cost, bool isPerStep, WhichLines which) {
    m_cost = cost;
    m_which = which;
    m_figures->setText(qs(printable(describeTimes(cost, isPerStep))));
    m_reveal->setVisible(cost.costNs() > 0);
    m_trial->setVisible(cost.costNs() + cost.waitNs > 0);
    m_trial->setChecked(m_document.trials().contains(trialKey()));
    showFindings();
    fillCurrentTab();
}

void LinePanel::showFindings() {
    const std::vector<Finding>& findings = m_document.analysis()->diagnosis.findings;
    const auto finding = std::ranges::find_if(findings, [&](const Finding& one) {
        return one.line && one.line->file == m_cost.line.file && one.line->number == m_cost.line.number;
    });
    for (QLabel* label : {m_finding, m_advice}) label->setVisible(finding != findings.end());
    if (finding == findings.end()) return;
    m_finding->setText(qs(printable(withQuotes(finding->message + ' ' + describeStepSaving(*finding)))));
    m_advice->setText(qs(printable(withQuotes(finding->evidence + ' ' + finding->action))));
}

void LinePanel::fillCurrentTab() {
    const std::shared_ptr<const TraceAnalysis> analysis = m_document.analysis();
    if (currentWidget() == m_launches)
        m_launches->load(analysis->meaning, [analysis, line = m_cost.line, which = m_which](const Progress& progress) {
            return launchesOfLine(analysis->meaning, analysis->filter, line, which, progress);
        });
    if (currentWidget() != m_flames || std::exchange(m_flamesOf, analysis) == analysis) return;
    m_building.start(
        [analysis](const Progress& progress) {
            const TreeOptions options{.annotations = false, .modules = false, .operators = false};
            return std::make_shared<const OperatorTree>(
                buildOperatorTree(analysis->meaning, analysis->filter, options, progress));
        },
        [this](const std::shared_ptr<const OperatorTree>& tree) { m_flames->display(tree); });
}

} // namespace ks
