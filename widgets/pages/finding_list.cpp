#include "widgets/pages/finding_list.h"

#include "model/core/text.h"
#include "model/core/units.h"
#include "model/qt/strings.h"
#include "model/report/findings_report.h"
#include "widgets/common/controls.h"

#include <QCheckBox>
#include <QPushButton>

namespace ks {
namespace {

QLabel* makeText(const std::string& text, TextRole role) {
    QLabel* label = makeLabel(qs(printable(withQuotes(text))), role, true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

QWidget* cardOf(QLayout* content) {
    auto* card = new QFrame;
    card->setFrameShape(QFrame::StyledPanel);
    card->setBackgroundRole(QPalette::Base);
    card->setAutoFillBackground(true);
    content->setSpacing(2);
    card->setLayout(content);
    return card;
}

/// A card's figure, and the words that follow it.
std::pair<std::string, std::string> describeGain(const Finding& finding) {
    const std::string cost = formatTime(finding.recoverableNs);
    if (!finding.stepSavingNs) return {cost, "is what it costs a step"};
    if (*finding.stepSavingNs == 0) return {"No gain yet", "it costs " + cost + ", but something else limits the step"};
    return {"−" + formatTime(*finding.stepSavingNs), *finding.stepSavingNs < finding.recoverableNs
                                                         ? "a step, of " + cost + " that it costs"
                                                         : "a step, if mended"};
}

} // namespace

FindingList::FindingList() {
    named(this, "Findings");
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
}

void FindingList::display(const std::vector<Finding>& findings, const std::string& advice) {
    m_boxes.clear();
    QBoxLayout* cards = columnOf({});
    if (findings.empty())
        cards->addWidget(cardOf(columnOf(
            {makeText("Nothing stands out: no known fault costs a noticeable share of the step.", TextRole::Body)},
            8)));
    for (const Finding& finding : findings) cards->addWidget(makeCard(finding));
    if (!advice.empty())
        cards->addWidget(
            cardOf(columnOf({makeLabel("To find more", TextRole::Heading), makeText(advice, TextRole::Body)}, 8)));
    cards->addStretch(1);
    if (QWidget* old = takeWidget()) old->deleteLater(); // One of its buttons may have led here.
    setWidget(widgetOf(cards));
}

QWidget* FindingList::makeCard(const Finding& finding) {
    const auto [figure, meaning] = describeGain(finding);
    QLabel* gain = makeLabel(qs(figure), TextRole::Heading);
    gain->setToolTip(plainToolTip(describeStepSaving(finding)));
    QBoxLayout* top = rowOf({gain, makeLabel(qs(meaning), TextRole::Muted), Stretch()});
    if (finding.event != kNoEvent && onFollowed) {
        QPushButton* link =
            makeButton(finding.kernels ? "Kernels" : "On the timeline", [this, finding] { onFollowed(finding); });
        top->addWidget(named(link, "Show " + qs(finding.kind)));
    }
    if (finding.stepSavingNs && onTried) {
        auto* box = named(new QCheckBox("What if"), "What if " + qs(finding.kind));
        const std::string key = "finding " + finding.kind + joined(finding.change.removedRanges, " ");
        box->setToolTip("Predict the step with this mended");
        connect(box, &QCheckBox::clicked, this,
                [this, key, change = finding.change](bool on) { onTried(key, on ? change : Changes()); });
        m_boxes.emplace_back(key, box);
        top->addWidget(box);
    }
    return cardOf(columnOf({top, makeText(finding.message, TextRole::Heading),
                            makeText(finding.evidence, TextRole::Muted), makeText(finding.action, TextRole::Body)},
                           8));
}

void FindingList::tick(const std::function<bool(const std::string&)>& isTried) {
    for (const auto& [key, box] : m_boxes) box->setChecked(isTried(key));
}

} // namespace ks
