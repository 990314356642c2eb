#pragma once

#include <QStyledItemDelegate>

namespace ks {

/// The text of a first column's cell, cut in the middle to fit, or elsewhere if it would then look like a row near it.
QString fittedName(const QString& name, const QModelIndex& index, const QFontMetrics& metrics, int width);

/// Draws a StyledModel's cells: swatches, and bars and meters beside their numbers.
class CellDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;
};

} // namespace ks
