#include "widgets/pages/trace/operators_page.h"

#include "model/qt/operator_model.h"
#include "model/report/tables/host_tables.h"
#include "widgets/charts/flame_graph.h"
#include "widgets/common/controls.h"
#include "widgets/common/exports.h"
#include "widgets/tables/cell_delegate.h"

#include <QCheckBox>
#include <QComboBox>
#include <QHeaderView>
#include <QTreeView>

#include <utility>

namespace ks {

OperatorsPage::OperatorsPage(TraceDocument& document)
    : TracePage(document), m_model(new OperatorModel(document.meaning().categories(), this)),
      m_flames(new FlameGraph(document.meaning().categories())), m_rows(named(new QTreeView, "Operator tree")),
      m_hint(makeLabel({}, TextRole::Label, true)) {
    m_rows->setModel(m_model);
    m_rows->setItemDelegate(new CellDelegate(m_rows));
    m_rows->setUniformRowHeights(true);

    m_rows->setExpandsOnDoubleClick(false);
    m_rows->setIndentation(12);
    m_rows->header()->setStretchLastSection(false);
    m_rows->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_rows->setContextMenuPolicy(Qt::ActionsContextMenu);
    offerTableExports(*m_rows, [this] { return operatorTable(m_model->tree()); });
    setContent(
        columnOf({makeToolbar(), {splitOf("Operators", Qt::Vertical, {{m_flames, 4}, {m_rows, 5}}), 1}, m_hint}));

    m_flames->onSelected = [this](std::size_t node) {
        m_rows->setCurrentIndex(m_model->indexOf(node));
        m_rows->scrollTo(m_rows->currentIndex());
    };
    connect(m_rows->selectionModel(), &QItemSelectionModel::currentChanged, this,
            [this](const QModelIndex& index) { m_flames->select(index.internalId()); });
    connect(m_rows, &QTreeView::activated, this, [this](const QModelIndex& index) {
        emit eventRequested(m_model->tree()->nodes[index.internalId()].longestEvent);
    });
    connect(&document, &TraceDocument::analysisChanged, this, &OperatorsPage::refresh);
}

QLayout* OperatorsPage::makeToolbar() {
    QComboBox* direction = makeComboBox("Direction", {"Top-down", "Bottom-up"});
    connect(direction, &QComboBox::currentIndexChanged, this, [this](int index) {
        m_options.bottomUp = index == 1;
        refresh();
    });
    const auto level = [this](const QString& name, bool TreeOptions::* member) {
        auto* box = named(new QCheckBox(name), name);
        box->setChecked(true);
        connect(box, &QCheckBox::toggled, this, [this, member](bool on) {
            m_options.*member = on;
            refresh();
        });
        return box;
    };
    return rowOf({direction, level("Annotations", &TreeOptions::annotations), level("Modules", &TreeOptions::modules),
                  level("Python lines", &TreeOptions::python), level("Operators", &TreeOptions::operators), Stretch(),
                  level("Merge repeated layers", &TreeOptions::foldsLayers),
                  level("Fold wrappers", &TreeOptions::foldsWrappers)});
}

void OperatorsPage::showEvent(QShowEvent* event) {
    TracePage::showEvent(event);
    refresh();
}

void OperatorsPage::refresh() {
    showContentIfGpuWork();
    const std::pair wanted(document().filter(), m_options);
    if (!isVisible() || std::exchange(m_shownFor, wanted) == wanted) return;
    m_building.start(
        [meaning = document().meaning(), wanted](const Progress& progress) {
            return std::make_shared<const OperatorTree>(
                buildOperatorTree(meaning, wanted.first.toFilter(), wanted.second, progress));
        },
        std::bind_front(&OperatorsPage::display, this));
}

void OperatorsPage::display(const std::shared_ptr<const OperatorTree>& tree) {
    constexpr double kOpenedPercent = 15;
    m_model->setTree(tree);
    m_flames->display(tree);
    for (std::size_t node = 1; node < tree->nodes.size(); ++node) {
        if (percentOf(tree->nodes[node].timeNs, tree->nodes[0].timeNs) >= kOpenedPercent && !m_options.bottomUp)
            m_rows->expand(m_model->indexOf(node));
    }
    m_hint->setText(QString("Double-click a bar to zoom, or a row for its longest launch. ") +
                    (tree->hasStacks ? "" : "For modules and Python lines, give PyTorch's profiler with_stack=True."));
}

} // namespace ks
