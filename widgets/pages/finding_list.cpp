#include "widgets/pages/finding_list.h"

#include "model/core/text/text.h"
#include "model/core/text/units.h"
#include "model/qt/strings.h"
#include "model/report/findings_report.h"
#include "widgets/common/controls.h"
#include "widgets/common/icons.h"

#include <QCheckBox>
#include <QGridLayout>
#include <QPushButton>

namespace ks {
namespace {

QLabel* makeText(const std::string& text, TextRole role) {
    QLabel* label = makeLabel(qs(printable(withQuotes(text))), role, true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

/// A card's figure, and the words that follow it.
std::pair<std::string, std::string> describeGain(const Finding& finding, bool isPerStep) {
    const std::string cost = formatTime(finding.recoverableNs);
    const std::string scope = isPerStep ? "a step" : "in all";
    if (!finding.stepSavingNs) return {cost, "is what it costs " + scope};
    if (*finding.stepSavingNs == 0) return {"No gain yet", "costs " + cost + ", but is not the limit"};
    const std::string gain = formatTime(*finding.stepSavingNs);
    return {"−" + gain, scope + (gain != cost ? ", of the " + cost + " it costs" : ", if fixed")};
}

} // namespace

FindingList::FindingList(int columns) : m_columns(columns) {
    auto* grid = new QGridLayout(named(this, "Findings"));
    grid->setContentsMargins({});
    grid->setSpacing(kGap + 2);
}

void FindingList::display(std::vector<Finding> findings, bool isPerStep) {
    m_isPerStep = isPerStep;
    m_findings = std::move(findings);
    arrange(m_columns > 1 ? m_columns : SIZE_MAX);
}

void FindingList::arrange(std::size_t count) {
    auto& grid = static_cast<QGridLayout&>(*layout());
    clearLayout(grid);
    m_boxes.clear();
    const int shown = static_cast<int>(std::min(count, m_findings.size())), columns = std::clamp(shown, 1, m_columns);
    for (int column = 0; column < m_columns; ++column) grid.setColumnStretch(column, column < columns ? 1 : 0);
    for (int index = 0; index < shown; ++index)
        grid.addWidget(makeCard(m_findings[index]), index / columns, index % columns);
    if (m_findings.empty())
        grid.addWidget(
            cardOf(rowOf(
                {new IconLabel(18, iconNamed("check-circle", &Theme::good)),
                 {makeText("Nothing stands out: no known fault costs a noticeable share of the step.", TextRole::Body),
                  1}})),
            0, 0);
    if (count < m_findings.size())
        grid.addWidget(named(makeLink("Show " + qs(counted(m_findings.size() - count, "more finding")),
                                      [this] { arrange(SIZE_MAX); }),
                             "Show all findings"),
                       1, 0, Qt::AlignLeft);
    if (m_isTried) tick(m_isTried);
}

QWidget* FindingList::makeCard(const Finding& finding) {
    const auto [figure, meaning] = describeGain(finding, m_isPerStep);
    QLabel* gain = makeLabel(qs(figure), finding.stepSavingNs > 0 ? TextRole::Title : TextRole::Heading);
    if (finding.stepSavingNs > 0) gain->setForegroundRole(kGoodText);
    gain->setMinimumHeight(QFontMetrics(fontOf(TextRole::Title)).height());
    gain->setToolTip(plainToolTip(describeStepSaving(finding)));
    auto* about = named(new ElidedLabel(TextRole::Label), "Gain of " + qs(finding.kind));
    about->setLine(qs(meaning));

    QBoxLayout* links = rowOf({});
    links->setSpacing(2 * kGap);
    if (finding.line && onLine)
        links->addWidget(
            named(makeLink(qs(fmt::format("Line {}", finding.line->number)), [this, finding] { onLine(finding); }),
                  "Line of " + qs(finding.kind)));
    if (finding.kernels && onKernels)
        links->addWidget(
            named(makeLink("Kernels", [this, finding] { onKernels(finding); }), "Kernels of " + qs(finding.kind)));
    if (finding.event != kNoEvent && onTimeline)
        links->addWidget(
            named(makeLink("On the timeline", [this, finding] { onTimeline(finding); }), "Show " + qs(finding.kind)));
    links->addStretch();
    if (finding.stepSavingNs && onTried) {
        auto* box = named(new QCheckBox("What if"), "What if " + qs(finding.kind));
        const std::string key = "finding " + finding.kind + joined(finding.change.removedRanges, " ") +
                                (finding.change.removedHostTimes.empty() ? "" : finding.message);
        box->setToolTip("Predict the step with this fixed");
        connect(box, &QCheckBox::clicked, this,
                [this, key, change = finding.change](bool on) { onTried(key, on ? change : Changes()); });
        m_boxes.emplace_back(key, box);
        links->addWidget(box);
    }
    QBoxLayout* content = columnOf({rowOf({gain, {about, 1}}), makeText(finding.message, TextRole::Strong),
                                    makeText(finding.evidence, TextRole::Label),
                                    makeText(finding.action, TextRole::Body), Stretch(), links});
    content->setSpacing(3);
    QWidget* card = cardOf(content);
    card->setMinimumWidth(1); // A long name must not widen its column.
    return card;
}

void FindingList::tick(std::function<bool(const std::string&)> isTried) {
    m_isTried = std::move(isTried);
    for (const auto& [key, box] : m_boxes) box->setChecked(m_isTried(key));
}

} // namespace ks
