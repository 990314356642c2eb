#pragma once

#include "model/core/table.h"
#include "model/qt/job.h"

#include <QAbstractItemModel>

namespace ks {

struct RowRef {
    bool isGroup = false;
    std::size_t index = 0; ///< Into TableContent::groups or ::rows.
};

/// A table, and how its rows look. The functions must own, or keep alive, what they read.
struct TableContent {
    Table rows;
    std::optional<Table> groups;      ///< With the same columns.
    std::vector<std::size_t> groupOf; ///< For each row.

    std::shared_ptr<const void> owner; ///< The result that the rows are of.

    std::function<CellStyle(RowRef, const Heading&)> style;     ///< Instead of the columns' own.
    std::function<std::string(RowRef, const Heading&)> toolTip; ///< Plain text; empty for the exact value.
    std::function<std::uint64_t(RowRef)> identity;              ///< Stable when the content is replaced.
};

/// What the cell delegate needs of a model.
class StyledModel : public QAbstractItemModel {
public:
    using QAbstractItemModel::QAbstractItemModel;
    virtual CellStyle styleAt(const QModelIndex& index) const = 0;
};

/// Shows any Table, flat or in groups, and sorts it. Large tables are sorted off the UI thread and handed to the
/// view a part at a time.
class TableModel : public StyledModel {
    Q_OBJECT

public:
    using StyledModel::StyledModel;

    void setContent(TableContent content);
    const TableContent& content() const { return *m_content; }

    RowRef rowAt(const QModelIndex& index) const;
    const Heading& headingAt(int column) const { return m_content->rows.headings()[m_columns[column]]; }
    /// -1 if no column has this title.
    int columnTitled(std::string_view title) const;
    CellStyle styleAt(const QModelIndex& index) const override;
    std::uint64_t identityOf(RowRef row) const;

    /// Among the rows handed to the view so far.
    QModelIndex find(bool isGroup, std::uint64_t identity) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    bool canFetchMore(const QModelIndex& parent) const override;
    void fetchMore(const QModelIndex& parent) override;
    /// Column -1 keeps the content's own order.
    void sort(int column, Qt::SortOrder order) override;
    /// The same, but from the next setContent() on.
    void sortNextContent(int column, Qt::SortOrder order) {
        std::tie(m_sortColumn, m_direction) = std::pair(column, order);
    }
    int sortColumn() const { return m_sortColumn; }

    /// Every row in the order shown. Rows in groups get their group's name in front.
    Table rowsAsShown() const;

private:
    struct Order {
        std::vector<std::size_t> top;
        std::vector<std::vector<std::size_t>> children; ///< By position in `top`.
    };
    static Order arrange(const TableContent& content, std::optional<std::size_t> column, Qt::SortOrder direction,
                         const Progress& progress);
    void rearrange();
    Cell cellAt(const QModelIndex& index) const;

    std::shared_ptr<const TableContent> m_content = std::make_shared<TableContent>();
    std::shared_ptr<const TableContent> m_newest = m_content; ///< Differs while it is being sorted.
    std::vector<std::size_t> m_columns;
    Order m_order;
    std::size_t m_fetched = 0;
    int m_sortColumn = -1;
    Qt::SortOrder m_direction = Qt::DescendingOrder;
    Job m_sorting;
};

} // namespace ks
