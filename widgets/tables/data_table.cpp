#include "widgets/tables/data_table.h"

#include "model/qt/strings.h"
#include "model/report/render/render.h"
#include "widgets/common/controls.h"
#include "widgets/common/exports.h"
#include "widgets/tables/cell_delegate.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QMenu>
#include <QScopedValueRollback>
#include <QScrollBar>

namespace ks {
namespace {

/// By position among the titled columns. A long table is not searched, since a brush refills it with each move.
std::set<int> blankColumnsOf(const TableContent& content) {
    constexpr std::size_t kMostSearchedRows = 5000;
    std::set<int> blank;
    if (content.rows.rowCount() > kMostSearchedRows) return blank;
    for (std::size_t column = 0, position = 0; column < content.rows.headings().size(); ++column) {
        if (content.rows.headings()[column].title.empty()) continue;
        if (content.rows.isBlank(column) && (!content.groups || content.groups->isBlank(column)))
            blank.insert(static_cast<int>(position));
        ++position;
    }
    return blank;
}

} // namespace

DataTable::DataTable(const QString& name) : m_columns(new ColumnLayout(*named(this, name), m_model)) {
    setModel(&m_model);
    setItemDelegate(new CellDelegate(this));
    setUniformRowHeights(true);

    setAllColumnsShowFocus(true);
    setIndentation(14);
    offerTableExports(*this, [this] { return m_model.rowsAsShown(); });
    header()->setContextMenuPolicy(Qt::CustomContextMenu);
    connect(header(), &QWidget::customContextMenuRequested, this,
            [this](QPoint at) { showMenu(header()->mapToGlobal(at)); });
    connect(&m_model, &QAbstractItemModel::modelAboutToBeReset, this,
            [this] { m_scrollPosition = verticalScrollBar()->value(); });
    connect(&m_model, &QAbstractItemModel::modelReset, this, &DataTable::restoreAfterReset);
    const auto remember = [this](const QModelIndex& group) {
        m_openGroups[m_model.identityOf(m_model.rowAt(group))] = isExpanded(group);
    };
    connect(this, &QTreeView::expanded, this, remember);
    connect(this, &QTreeView::collapsed, this, remember);
    connect(this, &QTreeView::clicked, this,
            [this](const QModelIndex& index) { emit rowClicked(m_model.rowAt(index)); });
    connect(this, &QTreeView::activated, this,
            [this](const QModelIndex& index) { emit rowActivated(m_model.rowAt(index)); });
}

void DataTable::setContent(TableContent content) {
    m_columns->prepareFor(content.rows);
    m_columns->setBlank(blankColumnsOf(content));
    m_model.setContent(std::move(content));
}

void DataTable::restoreAfterReset() {
    constexpr std::size_t kMostRowsOpenedAtOnce = 5000;
    const QScopedValueRollback restoring(m_isRestoring, true);
    const bool grouped = m_model.content().groups.has_value();
    setRootIsDecorated(grouped);
    const bool startOpen = m_groupsStartOpen && m_model.content().rows.rowCount() <= kMostRowsOpenedAtOnce;
    for (int row = 0; grouped && row < m_model.rowCount(); ++row) {
        const auto known = m_openGroups.find(m_model.identityOf(m_model.rowAt(m_model.index(row, 0))));
        if (known != m_openGroups.end() ? known->second : startOpen) expand(m_model.index(row, 0));
    }
    if (m_selected) {
        setAutoScroll(false);
        setCurrentIndex(m_model.find(m_selected->first, m_selected->second));
        setAutoScroll(true);
    }
    doItemsLayout();
    verticalScrollBar()->setValue(m_scrollPosition);
    measureColumns();
}

void DataTable::selectRow(bool isGroup, std::optional<std::uint64_t> identity) {
    const QScopedValueRollback restoring(m_isRestoring, true);
    m_selected = identity ? std::optional(std::pair(isGroup, *identity)) : std::nullopt;
    setCurrentIndex(identity ? m_model.find(isGroup, *identity) : QModelIndex());
}

std::optional<RowRef> DataTable::selectedRow() const {
    return currentIndex().isValid() ? std::optional(m_model.rowAt(currentIndex())) : std::nullopt;
}

void DataTable::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
    QTreeView::currentChanged(current, previous);
    if (m_isRestoring || !current.isValid()) return;
    const RowRef row = m_model.rowAt(current);
    m_selected = {row.isGroup, m_model.identityOf(row)};
    emit rowSelected(row);
}

void DataTable::measureColumns() {
    // Rows inside closed groups count too, so that opening one clips nothing.
    constexpr int kMostMeasuredRows = 240;
    // A table too long to fetch at once is only ever sampled, and a brush refills it with each move.
    const int topRows = std::min(m_model.rowCount(), kMostMeasuredRows / (m_model.canFetchMore({}) ? 4 : 1));
    QModelIndexList rows;
    for (int top = 0; top < topRows; ++top) {
        const QModelIndex parent = rows.emplace_back(m_model.index(top, 0));
        for (int child = 0; child < std::min(m_model.rowCount(parent), kMostMeasuredRows / topRows); ++child)
            rows << m_model.index(child, 0, parent);
    }
    QStyleOptionViewItem option;
    initViewItemOption(&option);
    std::vector<int> widths;
    for (int column = 0; column < m_model.columnCount(); ++column) {
        int width = header()->fontMetrics().horizontalAdvance(qs(m_model.headingAt(column).title)) + 22;
        const int widest = column == 0 ? INT_MAX : ColumnLayout::kWidestLetters * fontMetrics().averageCharWidth();
        qsizetype longest = 0;
        constexpr qsizetype kMostMeasuredAlike = 8;
        QSet<QString> measured;
        for (const QModelIndex& row : rows) {
            // Measuring is slow, so only text about as long as the longest so far is measured.
            const QModelIndex cell = row.siblingAtColumn(column);
            const QString text = cell.data().toString();
            const qsizetype length = text.size();
            const bool mayBeWider =
                length + 2 > longest &&
                (m_model.rowAt(row).isGroup || (measured.size() < kMostMeasuredAlike && !measured.contains(text)));
            if (length <= longest && !mayBeWider) continue;
            measured << text;
            longest = std::max(longest, length);
            const int indent = column == 0 && rootIsDecorated() ? indentation() * (row.parent().isValid() ? 2 : 1) : 0;
            width =
                std::max(width, itemDelegate()->sizeHint(option, cell).width() + indent + static_cast<int>(length) / 2);
        }
        widths.push_back(std::min(width, widest));
    }
    m_columns->setNeededWidths(std::move(widths));
}

void DataTable::resizeEvent(QResizeEvent* event) {
    QTreeView::resizeEvent(event);
    m_columns->fit();
}

void DataTable::copySelectedRow() const {
    QStringList cells;
    for (int column = 0; column < m_model.columnCount(); ++column) {
        const QString text = currentIndex().siblingAtColumn(column).data().toString();
        cells << (m_model.headingAt(column).format == Format::Text ? qs(inertInSpreadsheet(text.toStdString())) : text);
    }
    QApplication::clipboard()->setText(cells.join('\t'));
}

void DataTable::keyPressEvent(QKeyEvent* event) {
    if (event->matches(QKeySequence::Copy) && currentIndex().isValid())
        copySelectedRow();
    else
        QTreeView::keyPressEvent(event);
}

void DataTable::contextMenuEvent(QContextMenuEvent* event) { showMenu(event->globalPos()); }

void DataTable::showMenu(QPoint at) {
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    if (extendMenu) extendMenu(*menu);
    menu->addAction("Copy row", this, &DataTable::copySelectedRow)->setEnabled(currentIndex().isValid());
    menu->addActions(actions());
    menu->addSeparator();
    m_columns->addMenus(*menu);
    menu->popup(at);
}

} // namespace ks
