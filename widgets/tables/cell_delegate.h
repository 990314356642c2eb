#pragma once

#include <QStyledItemDelegate>

namespace ks {

/// Draws a StyledModel's cells: swatches, and bars and meters beside their numbers.
class CellDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;
};

} // namespace ks
