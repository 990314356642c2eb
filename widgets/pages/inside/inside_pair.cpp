#include "widgets/pages/inside/inside_pair.h"

#include "model/analysis/trace_analysis.h"
#include "model/qt/strings.h"
#include "widgets/common/controls.h"

namespace ks {

InsidePair::Choices InsidePair::choicesIn(const std::vector<std::shared_ptr<const Run>>& runs) {
    Choices choices;
    for (const std::shared_ptr<const Run>& run : runs) {
        for (const Case& benchCase : run->cases) {
            for (const SampledConfig& one : sampledConfigsOf(benchCase)) {
                const std::string title = fmt::format("{}  {}{} {}, {}", formatTime(one.ns),
                                                      runs.size() > 1 ? Path(run->source).stem().string() + ": " : "",
                                                      benchCase.kernel, benchCase.shape, one.config->name);
                choices.push_back(
                    {qs(printable(title)),
                     {.inside = [run, profile = one.profile] { return std::make_shared<const KernelInside>(*profile); },
                      .ns = one.ns},
                     one.profile});
            }
        }
    }
    return choices;
}

InsidePair::Choices InsidePair::choicesIn(const TraceAnalysis& analysis) {
    const auto insides = kernelInsidesOf(analysis.meaning);
    Choices choices;
    for (const KernelRow& kernel : analysis.kernels) {
        if (insides->contains(kernel.nameId))
            choices.push_back({qs(printable(kernel.shortName)),
                               InsideView::subjectOf(analysis.meaning, kernel.nameId, kernel.meanNs())});
    }
    return choices;
}

InsidePair::InsidePair() {
    const auto make = [this](Side& side, const QString& name) {
        side.chooser = makeComboBox(name);
        side.chooser->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        side.view = new InsideView;
        connect(side.chooser, &QComboBox::activated, this, &InsidePair::refresh);
        return widgetOf(columnOf({side.chooser, {side.view, 1}}));
    };
    setLayout(rowOf({splitOf("Two kernels", Qt::Horizontal,
                             {{make(m_sides[0], "Left kernel"), 1}, {make(m_sides[1], "Right kernel"), 1}})},
                    4));
}

void InsidePair::display(Choices left, Choices right, bool areTheSame) {
    m_sides[0].choices = std::move(left);
    m_sides[1].choices = std::move(right);
    m_follows = !areTheSame;
    for (Side& side : m_sides) {
        side.shown = -1;
        side.chooser->clear();
        for (const Choice& choice : side.choices) side.chooser->addItem(choice.title);
    }
    if (areTheSame && m_sides[1].choices.size() > 1) m_sides[1].chooser->setCurrentIndex(1);
    refresh();
}

void InsidePair::choose(const KernelProfile* left, const KernelProfile* right) {
    for (const auto& [side, profile] : {std::pair(&m_sides.front(), left), {&m_sides.back(), right}}) {
        const auto found = std::ranges::find(side->choices, profile, &Choice::profile);
        if (found != side->choices.end())
            side->chooser->setCurrentIndex(static_cast<int>(found - side->choices.begin()));
    }
    refresh();
}

void InsidePair::showEvent(QShowEvent* /*event*/) { refresh(); }

void InsidePair::refresh() {
    if (!isVisible()) return;
    auto& [left, right] = m_sides;
    const int namesake = right.chooser->findText(left.chooser->currentText());
    if (m_follows && left.shown != left.chooser->currentIndex() && namesake >= 0)
        right.chooser->setCurrentIndex(namesake);
    for (Side& side : m_sides) {
        const int chosen = side.chooser->currentIndex();
        if (chosen >= 0 && std::exchange(side.shown, chosen) != chosen)
            side.view->display(side.choices[chosen].subject);
    }
}

} // namespace ks
