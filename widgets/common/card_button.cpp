#include "widgets/common/card_button.h"

#include "widgets/common/controls.h"
#include "widgets/common/icons.h"

#include <QPainter>

namespace ks {

CardButton::CardButton(const QString& icon, const QString& title, QString about, Size size,
                       const std::function<void()>& onClick)
    : m_about(std::move(about)), m_size(size) {
    named(this, title)->setText(title);
    setAccessibleDescription(m_about);
    setIcon(iconNamed(icon, size == Size::Large ? &Theme::accent : &Theme::muted));
    setAttribute(Qt::WA_Hover);
    setCursor(Qt::PointingHandCursor);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    connect(this, &QAbstractButton::clicked, this, onClick);
}

void CardButton::paintEvent(QPaintEvent* /*event*/) {
    const Theme& theme = Theme::current();
    const bool isLarge = m_size == Size::Large;
    QPainter painter(this);
    drawRounded(painter, rect(), kCardRadius, underMouse() ? theme.raised : theme.base,
                hasFocus() ? theme.accent : theme.line);

    const int padding = isLarge ? 20 : kCardPadding, pixels = isLarge ? 32 : 20;
    icon().paint(&painter, {padding, (height() - pixels) / 2, pixels, pixels});
    QRect area = rect().adjusted(2 * padding + pixels, 0, -kGap, 0);
    const QFont titleFont = fontOf(isLarge ? TextRole::Heading : TextRole::Strong),
                aboutFont = fontOf(isLarge ? TextRole::Body : TextRole::Label);
    const int titleHeight = QFontMetrics(titleFont).height() + 1;
    area.setTop(
        (height() - titleHeight - QFontMetrics(aboutFont).boundingRect(area, Qt::TextWordWrap, m_about).height()) / 2);
    painter.setFont(titleFont);
    painter.setPen(theme.text);
    painter.drawText(area, Qt::AlignTop, painter.fontMetrics().elidedText(text(), Qt::ElideRight, area.width()));
    painter.setFont(aboutFont);
    painter.setPen(theme.muted);
    painter.drawText(area.adjusted(0, titleHeight, 0, 0), Qt::TextWordWrap, m_about);
}

} // namespace ks
