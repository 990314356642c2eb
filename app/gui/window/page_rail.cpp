#include "app/gui/window/page_rail.h"

#include "app/gui/window/menus.h"
#include "widgets/common/controls.h"
#include "widgets/common/icons.h"

#include <QPainter>
#include <QStyledItemDelegate>

namespace ks {
namespace {

class RailDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        constexpr int kIconPixels = 19;
        const Theme& theme = Theme::current();
        const bool isCurrent = option.state.testFlag(QStyle::State_Selected);
        const QRect box = option.rect.adjusted(4, 3, -4, -1);
        if (isCurrent || option.state.testFlag(QStyle::State_MouseOver))
            drawRounded(*painter, box, kCardRadius, isCurrent ? theme.selection : theme.raised,
                        option.state.testFlag(QStyle::State_HasFocus) &&
                                option.widget->window()->testAttribute(Qt::WA_KeyboardFocusChange)
                            ? theme.accent
                            : Qt::transparent);
        iconNamed(iconNameOf(static_cast<Page>(index.row())), isCurrent ? &Theme::accent : &Theme::muted)
            .paint(painter, {box.center().x() - kIconPixels / 2, box.top() + 9, kIconPixels, kIconPixels});
        painter->setPen(isCurrent ? theme.accent : theme.muted);
        painter->setFont(option.font);
        painter->drawText(box.adjusted(0, 0, 0, -6), Qt::AlignHCenter | Qt::AlignBottom, index.data().toString());
    }

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const override {
        return {0, option.fontMetrics.height() + 44};
    }
};

} // namespace

PageRail::PageRail() {
    named(this, "Pages")->setFont(fontOf(TextRole::Label));
    addItems(pageTitles());
    for (int row = 0; row < count(); ++row) item(row)->setToolTip(shortcutFor(static_cast<Page>(row)).toString());
    setItemDelegate(new RailDelegate(this));
    setFixedWidth(fontMetrics().horizontalAdvance("Benchmark") + 16);
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFocusPolicy(Qt::TabFocus);
    viewport()->setAttribute(Qt::WA_Hover);
}

void PageRail::display(Page current, const std::function<bool(Page)>& isOffered) {
    const QSignalBlocker quiet(this);
    for (int row = 0; row < count(); ++row)
        setRowHidden(row, static_cast<Page>(row) != current && !isOffered(static_cast<Page>(row)));
    setCurrentRow(static_cast<int>(current));
}

} // namespace ks
