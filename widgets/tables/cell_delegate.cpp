#include "widgets/tables/cell_delegate.h"

#include "model/core/text/look_alikes.h"
#include "model/qt/strings.h"
#include "model/qt/table_model.h"
#include "widgets/common/theme.h"

#include <QPainter>
#include <algorithm>

namespace ks {
namespace {

constexpr int kPadding = 7, kSwatch = 9, kShortestBar = 34, kLongestBar = 130;

/// Room for the longest of its kind, so that a column's bars line up.
int numberWidthOf(const QString& text) { return text.endsWith('%') ? 44 : 54; }

CellStyle styleOf(const QModelIndex& index) { return static_cast<const StyledModel*>(index.model())->styleAt(index); }

QFont fontFor(const CellStyle& style) {
    return fontOf(style.strong ? TextRole::Strong : style.isCode ? TextRole::Code : TextRole::Body);
}

QString textOf(const QModelIndex& index, const CellStyle& style) {
    if (style.isLowerBound) return "≥" + index.data().toString();
    return (style.isEstimate ? "≈" : "") + index.data().toString();
}

} // namespace

QString fittedName(const QString& name, const QModelIndex& index, const QFontMetrics& metrics, int width) {
    constexpr int kRowsInView = 40;
    const QString cut = metrics.elidedText(name, Qt::ElideMiddle, width);
    if (cut == name) return name;

    const qsizetype headLength = std::ranges::mismatch(cut, name).in1 - cut.begin();
    const QString head = cut.left(headLength), tail = cut.mid(headLength + 1);
    std::set<std::string> lookAlikes;
    for (int row = index.row() - kRowsInView; row <= index.row() + kRowsInView; ++row) {
        const QString other = index.siblingAtRow(row).data().toString();
        if (other.startsWith(head) && other.endsWith(tail)) lookAlikes.insert(other.toStdString());
    }
    return metrics.elidedText(qs(withoutSharedStart(name.toStdString(), lookAlikes)), Qt::ElideMiddle, width);
}

void CellDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
    const Theme& theme = Theme::current();
    const CellStyle style = styleOf(index);
    if (option.state.testFlag(QStyle::State_Selected)) painter->fillRect(option.rect, theme.selection);
    const int lineLeft = index.column() == 0 ? 0 : option.rect.left();
    painter->fillRect(lineLeft, option.rect.bottom(), option.rect.right() + 1 - lineLeft, 1,
                      translucent(theme.line, 150));

    QRect area = option.rect.adjusted(kPadding, 0, -kPadding, -1);
    const double middle = QRectF(area).center().y();
    if (style.swatchRgb) {
        drawRounded(*painter, QRectF(area.left(), middle - kSwatch / 2.0, kSwatch, kSwatch), 2,
                    colourOf(*style.swatchRgb));
        area.setLeft(area.left() + kSwatch + kPadding);
    }
    const QString text = textOf(index, style);
    const int end = area.right() - numberWidthOf(text) - kPadding;
    if (const int room = std::min(end - area.left() - kPadding, kLongestBar); style.barFraction && room > 0) {
        const QRectF track(end - room, middle - 4, room, 8);
        const double length = *style.barFraction > 0 ? std::max(2.0, room * std::min(*style.barFraction, 1.0)) : 0;
        if (style.grade) drawRounded(*painter, track, 4, theme.raised);
        // With no track to hold it, a bar grows from its own number, or it would seem to be the last column's.
        drawRounded(*painter, {style.grade ? track.left() : end - length, track.top(), length, 8},
                    std::min(4.0, length / 2),
                    style.grade    ? theme.of(*style.grade)
                    : style.barRgb ? colourOf(*style.barRgb)
                                   : theme.accent);
    }

    painter->save();
    painter->setFont(fontFor(style));
    painter->setPen(style.grade                                      ? theme.of(*style.grade)
                    : style.trouble                                  ? theme.trouble
                    : style.muted || text == u'–' || text == u"0 ns" ? theme.muted
                                                                     : theme.text);
    const QFontMetrics metrics = painter->fontMetrics();
    painter->drawText(area, index.data(Qt::TextAlignmentRole).toInt(),
                      index.column() == 0 ? fittedName(text, index, metrics, area.width() + 1)
                                          : metrics.elidedText(text, Qt::ElideRight, area.width() + 1));
    painter->restore();
}

QSize CellDelegate::sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const {
    const CellStyle style = styleOf(index);
    const int content = style.barFraction ? kShortestBar + 2 * kPadding + numberWidthOf(textOf(index, style))
                                          : QFontMetrics(fontFor(style)).horizontalAdvance(textOf(index, style));
    return {content + 2 * kPadding + 2 + (style.swatchRgb ? kSwatch + kPadding : 0), option.fontMetrics.height() + 11};
}

} // namespace ks
