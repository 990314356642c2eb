#pragma once

#include "model/analysis/host/operator_tree.h"
#include "model/qt/table_model.h"

namespace ks {

/// An OperatorTree below its root. An index's id is its node.
class OperatorModel : public StyledModel {
public:
    explicit OperatorModel(std::vector<Category> categories, QObject* parent)
        : StyledModel(parent), m_categories(std::move(categories)) {}
    void setTree(std::shared_ptr<const OperatorTree> tree);
    const std::shared_ptr<const OperatorTree>& tree() const { return m_tree; }
    QModelIndex indexOf(std::size_t node) const;

    CellStyle styleAt(const QModelIndex& index) const override;
    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    std::vector<Category> m_categories;
    std::shared_ptr<const OperatorTree> m_tree = std::make_shared<const OperatorTree>(OperatorTree{{{}}});
};

} // namespace ks
