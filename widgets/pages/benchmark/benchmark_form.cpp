#include "widgets/pages/benchmark/benchmark_form.h"

#include "model/core/error.h"
#include "model/qt/strings.h"
#include "model/workload/config_space.h"
#include "widgets/common/controls.h"

#include <QCheckBox>
#include <QDir>
#include <QFileInfo>
#include <QFormLayout>
#include <QSpinBox>
#include <QTreeWidget>

namespace ks {
namespace {

enum Branch { kKernels, kShapes };

QTreeWidgetItem* addChoice(QTreeWidgetItem* parent, const std::string& text, const std::string& value,
                           const std::string& toolTip) {
    auto* item = new QTreeWidgetItem(parent, {qs(printable(text))});
    item->setFlags(item->flags() | Qt::ItemIsAutoTristate);
    item->setCheckState(0, Qt::Checked);
    item->setData(0, Qt::UserRole, qs(value));
    item->setToolTip(0, plainToolTip(toolTip));
    return item;
}

std::vector<std::string> valuesWhere(const QTreeWidgetItem* parent, bool ticked) {
    std::vector<std::string> values;
    for (int i = 0; i < parent->childCount(); ++i) {
        if ((parent->child(i)->checkState(0) != Qt::Unchecked) == ticked)
            values.push_back(parent->child(i)->data(0, Qt::UserRole).toString().toStdString());
    }
    return values;
}

std::string valuesOf(const Params& params, std::string_view separator) {
    std::vector<std::string> values;
    for (const auto& item : params) values.push_back(textOf(item.second));
    return joined(values, separator);
}

QCheckBox* makeOption(const QString& text, const QString& help) {
    auto* box = named(new QCheckBox(text), text);
    box->setToolTip(help);
    return box;
}

} // namespace

BenchmarkForm::BenchmarkForm(QWidget* machine)
    : m_workload(makeComboBox("Workload")), m_device(makeComboBox("Run on", {"Looking…"})),
      m_list(makeComboBox("Config list")), m_method(makeComboBox("Method", {"Race", "Time all in full"})),
      m_tree(named(new QTreeWidget, "Kernels and shapes")),
      m_warm(makeOption(
          "Warm cache",
          "By default the cache is flushed before each launch, which is closer to a kernel's time in a model")),
      m_refine(makeOption("Search past the list",
                          "From each winner, try the neighbouring value of one parameter at a time")),
      m_stalls(makeOption("Sample stalls", "On a GPU, also find what each config waits for. Compare then shows that")),
      m_cached(makeOption("Reuse cached winners",
                          "Skip a case whose source, configs, shape, device and driver were tuned before")),
      m_budget(named(new QSpinBox, "Time budget")) {
    m_method->setToolTip("In a race, configs that are clearly slower drop out early");
    m_budget->setRange(0, 86400);
    m_budget->setSuffix(" s");
    m_budget->setSpecialValueText("None");
    m_tree->setHeaderHidden(true);
    m_tree->setIndentation(14);
    m_tree->setTextElideMode(Qt::ElideMiddle);
    for (QComboBox* box : {m_workload, m_device, m_list, m_method})
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    QPushButton* fromSource = makeButton("From source…", [this] { emit templateRequested(); });
    fromSource->setToolTip("Write a workload file for your own .cu or .cpp kernel");

    auto* target = new QFormLayout;
    target->addRow("Workload", m_workload);
    target->addRow(rowOf({makeButton("Open…", [this] { emit browseRequested(); }), fromSource}));
    target->addRow("Machine", machine);
    target->addRow("Device", m_device);
    target->addRow("Configs", m_list);
    auto* method = new QFormLayout;
    method->addRow("Method", m_method);
    method->addRow("Budget", m_budget);
    setLayout(columnOf({target, {m_tree, 1}, method, m_warm, m_refine, m_stalls, m_cached}));

    connect(m_workload, &QComboBox::currentIndexChanged, this, &BenchmarkForm::workloadChanged);
    connect(m_device, &QComboBox::currentIndexChanged, this, &BenchmarkForm::deviceChanged);
    connect(m_list, &QComboBox::currentIndexChanged, this, &BenchmarkForm::fillTree);
    connect(m_tree, &QTreeWidget::itemExpanded, this, &BenchmarkForm::fillConfigs);
}

void BenchmarkForm::chooseWorkload(const QString& name) {
    if (m_workload->findData(name) < 0) {
        const QFileInfo file(name);
        m_workload->addItem(file.fileName() == "workload.json" ? file.absoluteDir().dirName() : file.fileName(), name);
        m_workload->setItemData(m_workload->count() - 1, plainToolTip(name.toStdString()), Qt::ToolTipRole);
    }
    m_workload->setCurrentIndex(m_workload->findData(name));
}

QString BenchmarkForm::workloadName() const { return m_workload->currentData().toString(); }

void BenchmarkForm::setDevices(const QStringList& names, int chosen) {
    const QSignalBlocker quiet(m_device);
    m_device->clear();
    for (const QString& name : names) {
        m_device->addItem(qs(elided(QString(name).remove("NVIDIA ").remove("(R)").toStdString(), 17)));
        m_device->setItemData(m_device->count() - 1, plainToolTip(name.toStdString()), Qt::ToolTipRole);
    }
    m_device->setCurrentIndex(chosen);
}

int BenchmarkForm::deviceIndex() const { return m_device->currentIndex(); }

void BenchmarkForm::setWorkload(std::shared_ptr<const Workload> workload, const DeviceLimits& limits) {
    m_loaded = std::move(workload);
    m_limits = limits;
    const QSignalBlocker quiet(m_list);
    const QString previous = m_list->currentText();
    m_list->clear();
    m_list->addItem("All");
    for (const std::string& name : m_loaded ? listNames(*m_loaded) : std::vector<std::string>())
        m_list->addItem(qs(name));
    m_list->setCurrentText(previous);
    m_list->setEnabled(m_list->count() > 1);
    m_workload->setToolTip(m_loaded ? plainToolTip(m_loaded->about) : QString());
    fillTree();
}

void BenchmarkForm::chooseKernel(const QString& id, bool race) {
    const QTreeWidgetItem* kernels = m_tree->topLevelItem(kKernels);
    for (int i = 0; i < kernels->childCount(); ++i)
        kernels->child(i)->setCheckState(0,
                                         kernels->child(i)->data(0, Qt::UserRole) == id ? Qt::Checked : Qt::Unchecked);
    m_method->setCurrentIndex(race ? 0 : 1);
}

bool BenchmarkForm::chooseList(const QString& name) {
    m_list->setCurrentText(name);
    return m_list->currentText() == name;
}

std::vector<std::string> BenchmarkForm::chosenLists() const {
    return m_list->currentIndex() > 0 ? std::vector{m_list->currentText().toStdString()} : std::vector<std::string>();
}

void BenchmarkForm::fillTree() {
    m_tree->clear();
    if (!m_loaded) return;
    auto* kernels = addChoice(m_tree->invisibleRootItem(), "Kernels", "", "Open a kernel to choose its configs");
    auto* shapes = addChoice(m_tree->invisibleRootItem(), "Shapes", "", "");
    for (const KernelSpec& kernel : m_loaded->kernels)
        addChoice(kernels, kernel.id, kernel.id, kernel.name + '\n' + kernel.fixedShape.text())
            ->setChildIndicatorPolicy(QTreeWidgetItem::ShowIndicator);
    for (const Params& shape : m_loaded->shapes) addChoice(shapes, valuesOf(shape, " × "), shape.text(), shape.text());
    shapes->setHidden(m_loaded->shapes.size() == 1);
    kernels->setExpanded(true);
    shapes->setExpanded(true);
}

void BenchmarkForm::fillConfigs(QTreeWidgetItem* item) const {
    constexpr double kMostListed = 2000; // Nobody ticks through more, and listing them would stall the window.
    if (item->parent() != m_tree->topLevelItem(kKernels) || item->childCount() > 0) return;
    item->setChildIndicatorPolicy(QTreeWidgetItem::DontShowIndicatorWhenChildless);
    const KernelSpec& kernel = m_loaded->kernels[item->parent()->indexOfChild(item)];
    try {
        const Qt::CheckState state = item->checkState(0);
        for (const Choice& choice :
             enumerateConfigs(kernel, m_loaded->shapes.front(), m_limits, chosenLists(), kMostListed)) {
            const std::string full = choice.params.text();
            addChoice(item,
                      full.size() > 20 ? valuesOf(choice.params, "/")
                      : full.empty()   ? "default"
                                       : full,
                      choice.params.key(), full)
                ->setCheckState(0, state);
        }
    } catch (const Error& error) {
        item->setToolTip(0, plainToolTip(fmt::format("Its configs are not listed here: {}", error.what())));
    }
}

BenchmarkForm::Choices BenchmarkForm::choices() const {
    Choices chosen{.lists = chosenLists(),
                   .race = m_method->currentIndex() == 0,
                   .warmCache = m_warm->isChecked(),
                   .refine = m_refine->isChecked(),
                   .samplesStalls = m_stalls->isChecked(),
                   .useCachedWinners = m_cached->isChecked()};
    if (m_budget->value() > 0) chosen.budgetSeconds = m_budget->value();
    if (!m_loaded) return chosen;
    const QTreeWidgetItem* kernels = m_tree->topLevelItem(kKernels);
    chosen.kernels = valuesWhere(kernels, true);
    chosen.shapes = valuesWhere(m_tree->topLevelItem(kShapes), true);
    for (int i = 0; i < kernels->childCount(); ++i) {
        const auto unticked = valuesWhere(kernels->child(i), false);
        chosen.leftOut[m_loaded->kernels[i].id] = {unticked.begin(), unticked.end()};
    }
    return chosen;
}

} // namespace ks
