#include "widgets/pages/trace/filter_bar.h"

#include "model/analysis/excerpt.h"
#include "model/io/chrome/excerpt_writer.h"
#include "model/qt/strings.h"
#include "model/report/tables/step_tables.h"
#include "widgets/common/controls.h"
#include "widgets/common/exports.h"

#include <QLineEdit>
#include <QListView>
#include <QToolButton>

namespace ks {
namespace {

QToolButton* makeArrow(const QString& name, const QString& icon, const QKeySequence& keys) {
    QToolButton* button = makeIconButton(name, icon, [] {});
    button->setShortcut(keys);
    button->setToolTip(QString("%1 to the filter and selection (%2)").arg(name, keys.toString()));
    return button;
}

/// Its first item means no filter.
QComboBox* makeChooser(const QString& name, const QStringList& items) {
    auto* box = named(new QComboBox, name);
    // Measuring every item would stall on a trace of a hundred thousand steps.
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setMinimumContentsLength(9);
    static_cast<QListView*>(box->view())->setUniformItemSizes(true);
    box->view()->setMinimumWidth(36 * box->fontMetrics().averageCharWidth());
    box->addItems(items);
    return box;
}

std::optional<std::size_t> choiceAt(int index) {
    return index > 0 ? std::optional<std::size_t>(index - 1) : std::nullopt;
}

} // namespace

FilterBar::FilterBar(TraceDocument& document)
    : m_document(document), m_back(makeArrow("Back", "arrow-left", Qt::ALT | Qt::Key_Left)),
      m_forward(makeArrow("Forward", "arrow-right", Qt::ALT | Qt::Key_Right)),
      m_text(makeSearchField("Filter", "Filter by name")),
      m_category(makeButton("Clear category", [this] { m_document.setFilter(&FilterChoice::category, std::nullopt); })),
      m_range(makeButton("Clear range", [this] { m_document.setFilter(&FilterChoice::range, std::nullopt); })),
      m_finding(makeButton("Clear finding", [this] { m_document.setFilter(&FilterChoice::selection, nullptr); })),
      m_stepRule(makeButton("Use the steps that were found", [this] { m_document.setStepRule({}); })),
      m_save(makeIconButton("Save as a trace…", "scissors", [this] { saveExcerpt(); })) {
    const Trace& trace = document.trace();
    QStringList devices{"All devices"};

    for (const Device& device : trace.devices)
        devices << QString("%1: %2").arg(device.id).arg(qs(device.name.empty() ? "unnamed" : printable(device.name)));
    m_phase = makeComboBox("Phase");
    m_phase->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_step = makeChooser("Step", {});
    m_device = makeChooser("Device", devices);
    m_text->setToolTip("A part of a name, or a regular expression");
    m_text->setMinimumWidth(16 * fontMetrics().averageCharWidth());
    for (QPushButton* chip : {m_category, m_range, m_finding}) {
        chip->setToolTip("Remove this filter");
        chip->setDefault(true);
    }
    m_save->setToolTip("Save this range or step as a smaller Chrome trace");
    setLayout(rowOf(
        {m_save, m_category, m_range, m_finding, m_stepRule, m_back, m_forward, m_phase, m_step, m_device, m_text}));
    layout()->setSpacing(5);
    m_stepRule->setToolTip("Go back to the steps that were found");
    listSteps();
    m_device->setHidden(trace.devices.size() < 2);

    connect(m_back, &QToolButton::clicked, &document, &TraceDocument::goBack);
    connect(m_forward, &QToolButton::clicked, &document, &TraceDocument::goForward);
    connect(m_step, &QComboBox::currentIndexChanged, this,
            [this](int index) { m_document.setFilter(&FilterChoice::step, choiceAt(index)); });
    connect(m_phase, &QComboBox::currentIndexChanged, this, [this](int index) {
        FilterChoice filter = m_document.filter();
        filter.phase = index > 0 ? std::optional(m_document.meaning().loop().phases.at(index - 1)) : std::nullopt;
        if (filter.step && filter.phase && m_document.meaning().steps()[*filter.step].phase != filter.phase)
            filter.step.reset();
        m_document.setFilter(filter);
    });
    connect(&document, &TraceDocument::stepsChanged, this, &FilterBar::listSteps);
    connect(m_device, &QComboBox::currentIndexChanged, this,
            [this](int index) { m_document.setFilter(&FilterChoice::device, choiceAt(index)); });
    connect(m_text, &QLineEdit::textChanged, this,
            [this](const QString& text) { m_document.setFilter(&FilterChoice::text, text); });
    connect(&document, &TraceDocument::historyChanged, this, &FilterBar::refresh);
    refresh();
}

void FilterBar::listSteps() {
    const Interpretation& meaning = m_document.meaning();
    QStringList steps{"All steps"}, phases{"Whole trace"};
    for (const Step& step : meaning.steps()) steps << qs(printable(elided(step.name, 60)));
    for (const Phase phase : meaning.loop().phases) phases << (phase == Phase::Step ? "Steady steps" : labelOf(phase));
    for (const auto& [box, items] : {std::pair{m_step, steps}, {m_phase, phases}}) {
        const QSignalBlocker quiet(box);
        box->clear();
        box->addItems(items);
        box->setHidden(!meaning.hasSteps());
    }
    m_stepRule->setHidden(meaning.assumptions().steps.mode == StepRule::Mode::Auto);
    m_stepRule->setText("Your steps  ×");
}

void FilterBar::focusText() {
    m_text->setFocus();
    m_text->selectAll();
}

void FilterBar::saveExcerpt() {
    Exporter::instance().save(
        this, "Save this part of the trace", "part.json.gz",
        [meaning = m_document.meaning(), filter = m_document.filter().toFilter()](const Path& path) {
            ks::saveExcerpt(meaning.trace(), excerptOf(meaning, filter), path);
        });
}

void FilterBar::refresh() {
    const FilterChoice filter = m_document.filter();
    m_back->setEnabled(m_document.canGoBack());
    m_forward->setEnabled(m_document.canGoForward());
    const std::vector<Phase>& phases = m_document.meaning().loop().phases;
    const QSignalBlocker quietPhase(m_phase), quietStep(m_step);
    m_phase->setCurrentIndex(
        filter.phase ? static_cast<int>(std::ranges::find(phases, *filter.phase) - phases.begin()) + 1 : 0);
    m_step->setCurrentIndex(filter.step ? static_cast<int>(*filter.step) + 1 : 0);
    m_device->setCurrentIndex(filter.device ? static_cast<int>(*filter.device) + 1 : 0);
    if (m_text->text() != filter.text) m_text->setText(filter.text);
    m_category->setVisible(filter.category.has_value());
    m_range->setVisible(filter.range.has_value());
    m_save->setVisible(filter.range || filter.step);
    m_finding->setVisible(filter.selection != nullptr);
    if (filter.selection) m_finding->setText(qs(elided(filter.selection->label, 22)).replace('_', ' ') + "  ×");
    if (filter.category)
        m_category->setText(withoutMnemonic(qs(elided(m_document.meaning().categories()[*filter.category].label, 20))) +
                            "  ×");
    if (filter.range) m_range->setText(timeText(filter.range->lengthNs()) + "  ×");
}

} // namespace ks
