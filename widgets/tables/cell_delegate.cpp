#include "widgets/tables/cell_delegate.h"

#include "model/qt/table_model.h"
#include "model/report/bandwidth_colour.h"
#include "widgets/common/theme.h"

#include <QPainter>

namespace ks {
namespace {

constexpr int kPadding = 6;
constexpr int kSwatch = 9;

CellStyle styleOf(const QModelIndex& index) { return static_cast<const StyledModel*>(index.model())->styleAt(index); }

QFont fontFor(const QStyleOptionViewItem& option, const CellStyle& style) {
    QFont font = option.font;
    font.setBold(style.strong);
    return font;
}

} // namespace

void CellDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
    const Theme& theme = Theme::current();
    const CellStyle style = styleOf(index);
    painter->save();
    if (option.state.testFlag(QStyle::State_Selected)) painter->fillRect(option.rect, theme.selection);
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(Qt::NoPen);
    QColor textColour = style.trouble ? theme.trouble : style.muted ? theme.muted : theme.text;
    QRectF inner = option.rect.adjusted(2, 2, -2, -2);
    if (style.barFraction) {
        inner.setWidth(inner.width() * std::clamp(*style.barFraction, 0.0, 1.0));
        painter->setBrush(
            QColor(theme.accent.red(), theme.accent.green(), theme.accent.blue(), theme.isDark ? 80 : 56));
        painter->drawRoundedRect(inner, 2, 2);
    } else if (style.fillRgb) {
        QColor fill = colourOf(*style.fillRgb);
        if (style.fillRgb == kUnknownRgb)
            fill.setAlpha(60);
        else
            textColour = labelColourOn(fill);
        painter->setBrush(fill);
        painter->drawRoundedRect(inner, 3, 3);
    }
    QRect textRect = option.rect.adjusted(kPadding, 0, -kPadding, 0);
    if (style.swatchRgb) {
        painter->setBrush(colourOf(*style.swatchRgb));
        painter->drawRoundedRect(
            QRectF(textRect.left(), textRect.top() + (textRect.height() - kSwatch) / 2.0, kSwatch, kSwatch), 2, 2);
        textRect.setLeft(textRect.left() + kSwatch + kPadding);
    }
    painter->setFont(fontFor(option, style));
    painter->setPen(textColour);
    // Names often differ only at the end; the other columns hold sentences.
    const Qt::TextElideMode cut = index.column() == 0 ? Qt::ElideMiddle : Qt::ElideRight;
    painter->drawText(textRect, index.data(Qt::TextAlignmentRole).toInt(),
                      painter->fontMetrics().elidedText(index.data().toString(), cut, textRect.width() + 1));
    painter->restore();
}

QSize CellDelegate::sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const {
    const CellStyle style = styleOf(index);
    const int textWidth = QFontMetrics(fontFor(option, style)).horizontalAdvance(index.data().toString());
    return {textWidth + 2 * kPadding + 2 + (style.swatchRgb ? kSwatch + kPadding : 0), option.fontMetrics.height() + 7};
}

} // namespace ks
