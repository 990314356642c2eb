#include "model/qt/table_model.h"

#include "model/core/block_sort.h"
#include "model/qt/strings.h"

#include <numeric>

namespace ks {
namespace {

/// A view lays out this many rows, and the UI thread sorts this many, in a few milliseconds.
constexpr std::size_t kRowsAtOnce = 2000;

std::vector<std::size_t> shownColumns(const Table& table) {
    std::vector<std::size_t> columns;
    for (std::size_t i = 0; i < table.headings().size(); ++i) {
        if (!table.headings()[i].title.empty()) columns.push_back(i);
    }
    return columns;
}

/// Sorts "step 9" before "step 10": each run of digits gets its length in front.
std::string sortKeyOf(std::string_view text) {
    std::string key;
    while (!text.empty()) {
        const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
        if (digits > 0) key += {'0', static_cast<char>(std::min<std::size_t>(digits, 64))};
        key += text.substr(0, std::max<std::size_t>(digits, 1));
        text.remove_prefix(std::max<std::size_t>(digits, 1));
    }
    return lowercase(key);
}

/// Unknown values go last in either direction.
std::vector<std::size_t> sortedRows(const Table& table, std::optional<std::size_t> column, Qt::SortOrder direction,
                                    const Progress& progress) {
    std::vector<std::size_t> rows(table.rowCount());
    std::iota(rows.begin(), rows.end(), 0);
    if (!column) return rows;
    std::vector<Cell> keys;
    keys.reserve(rows.size());
    for (const std::size_t row : rows) {
        progress.checkCancelAt(row);
        const Cell cell = table.cell(row, *column);
        keys.push_back(cell.text() != nullptr ? Cell(sortKeyOf(*cell.text())) : cell);
    }
    const auto before = [&](std::size_t a, std::size_t b) {
        if (keys[a].known() != keys[b].known()) return keys[a].known();
        return direction == Qt::AscendingOrder ? keys[a] < keys[b] : keys[b] < keys[a];
    };
    blockSort(rows, before, progress);
    return rows;
}

} // namespace

TableModel::Order TableModel::arrange(const TableContent& content, std::optional<std::size_t> column,
                                      Qt::SortOrder direction, const Progress& progress) {
    std::vector<std::size_t> rows = sortedRows(content.rows, column, direction, progress);
    if (!content.groups) return {std::move(rows)};
    Order order{sortedRows(*content.groups, column, direction, progress)};
    std::vector<std::size_t> positionOf(order.top.size());
    for (std::size_t position = 0; position < order.top.size(); ++position) positionOf[order.top[position]] = position;
    order.children.resize(order.top.size());
    for (const std::size_t row : rows) order.children[positionOf[content.groupOf[row]]].push_back(row);
    return order;
}

void TableModel::setContent(TableContent content) {
    m_newest = std::make_shared<const TableContent>(std::move(content));
    rearrange();
}

void TableModel::sort(int column, Qt::SortOrder order) {
    sortNextContent(column, order);
    rearrange();
}

Table TableModel::rowsAsShown() const {
    if (!m_content->groups) return m_content->rows.withRows(m_order.top);
    std::vector<std::size_t> rows;
    for (const std::vector<std::size_t>& children : m_order.children)
        rows.insert(rows.end(), children.begin(), children.end());
    const auto groupOf = [content = m_content, names = m_columns.front()](std::size_t row) {
        return content->groups->cell(content->groupOf[row], names);
    };
    return m_content->rows.withFirstColumn({"Group", "group"}, groupOf).withRows(std::move(rows));
}

void TableModel::rearrange() {
    const std::vector<std::size_t> columns = shownColumns(m_newest->rows);
    const auto column =
        m_sortColumn >= 0 && m_sortColumn < std::ssize(columns) ? std::optional(columns[m_sortColumn]) : std::nullopt;
    const auto work = [content = m_newest, column, direction = m_direction](const Progress& progress) {
        return arrange(*content, column, direction, progress);
    };
    const auto show = [this, columns](Order order) {
        beginResetModel();
        m_content = m_newest;
        m_columns = columns;
        m_order = std::move(order);
        m_fetched = std::min(m_order.top.size(), kRowsAtOnce);
        endResetModel();
    };
    m_sorting.cancel();
    if (m_newest->rows.rowCount() <= kRowsAtOnce || (!column && !m_newest->groups))
        show(work({}));
    else
        m_sorting.start(work, show);
}

RowRef TableModel::rowAt(const QModelIndex& index) const {
    if (index.internalId() == 0) return {m_content->groups.has_value(), m_order.top[index.row()]};
    return {false, m_order.children[index.internalId() - 1][index.row()]};
}

int TableModel::columnTitled(std::string_view title) const {
    for (int column = 0; column < columnCount(); ++column) {
        if (headingAt(column).title == title) return column;
    }
    return -1;
}

CellStyle TableModel::styleAt(const QModelIndex& index) const {
    const RowRef row = rowAt(index);
    if (m_content->style) return m_content->style(row, headingAt(index.column()));
    return (row.isGroup ? *m_content->groups : m_content->rows).style(row.index, m_columns[index.column()]);
}

std::uint64_t TableModel::identityOf(RowRef row) const {
    return m_content->identity ? m_content->identity(row) : row.index;
}

QModelIndex TableModel::find(bool isGroup, std::uint64_t identity) const {
    const bool isTopLevel = isGroup == m_content->groups.has_value();
    for (int top = 0; top < rowCount(); ++top) {
        if (isTopLevel && identityOf({isGroup, m_order.top[top]}) == identity) return index(top, 0);
        if (isTopLevel || isGroup) continue;
        const std::vector<std::size_t>& children = m_order.children[top];
        const auto found =
            std::ranges::find_if(children, [&](std::size_t row) { return identityOf({false, row}) == identity; });
        if (found != children.end()) return index(static_cast<int>(found - children.begin()), 0, index(top, 0));
    }
    return {};
}

QModelIndex TableModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent) ? createIndex(row, column, static_cast<quintptr>(parent.row()) + 1)
                                         : QModelIndex();
}

QModelIndex TableModel::parent(const QModelIndex& child) const {
    return child.internalId() == 0 ? QModelIndex()
                                   : createIndex(static_cast<int>(child.internalId() - 1), 0, quintptr{0});
}

int TableModel::rowCount(const QModelIndex& parent) const {
    if (!parent.isValid()) return static_cast<int>(m_fetched);
    return parent.column() == 0 && rowAt(parent).isGroup ? static_cast<int>(m_order.children[parent.row()].size()) : 0;
}

int TableModel::columnCount(const QModelIndex& /*parent*/) const { return static_cast<int>(m_columns.size()); }

Cell TableModel::cellAt(const QModelIndex& index) const {
    const RowRef row = rowAt(index);
    return (row.isGroup ? *m_content->groups : m_content->rows).cell(row.index, m_columns[index.column()]);
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) return {};
    const Heading& heading = headingAt(index.column());
    constexpr std::size_t kLongestShown = 600; // Its first half fills a wide column, which makes a cut of its own.
    if (role == Qt::DisplayRole) return qs(printable(elided(heading.show(cellAt(index)), kLongestShown)));
    if (role == Qt::TextAlignmentRole)
        return static_cast<int>(Qt::AlignVCenter | (heading.format == Format::Text ? Qt::AlignLeft : Qt::AlignRight));
    if (role != Qt::ToolTipRole) return {};
    if (const std::string text = m_content->toolTip ? m_content->toolTip(rowAt(index), heading) : ""; !text.empty())
        return plainToolTip(text);
    const Cell cell = cellAt(index);
    if (!cell.known()) return plainToolTip("Unknown");
    if (cell.text() != nullptr) return plainToolTip(*cell.text());
    return plainToolTip(heading.format == Format::Time ? fmt::format("{:.3f} µs", *cell.number() / 1e3)
                                                       : fmt::format("{:.10g}", *cell.number()));
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
    const Heading& heading = headingAt(section);
    if (role == Qt::DisplayRole)
        return ' ' + qs(printable(heading.title)) + ' '; // As far from the edge as the cells are.
    if (role == Qt::ToolTipRole) return plainToolTip(heading.help);
    if (role == Qt::TextAlignmentRole)
        return static_cast<int>(Qt::AlignVCenter | (heading.format == Format::Text ? Qt::AlignLeft : Qt::AlignRight));
    return {};
}

bool TableModel::canFetchMore(const QModelIndex& parent) const {
    return !parent.isValid() && m_fetched < m_order.top.size();
}

void TableModel::fetchMore(const QModelIndex& parent) {
    if (!canFetchMore(parent)) return;
    const std::size_t count = std::min(m_order.top.size(), m_fetched + kRowsAtOnce);
    beginInsertRows({}, static_cast<int>(m_fetched), static_cast<int>(count) - 1);
    m_fetched = count;
    endInsertRows();
}

} // namespace ks
