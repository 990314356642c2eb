#include "widgets/common/style.h"

#include "widgets/common/icons.h"

#include <QFrame>
#include <QLineEdit>
#include <QPainter>
#include <QStyleOption>
#include <cmath>

namespace ks {
namespace {

bool has(const QStyleOption& option, QStyle::StateFlag flag) { return option.state.testFlag(flag); }

bool hasFeature(const QStyleOption& option, QStyleOptionButton::ButtonFeature feature) {
    const auto* button = qstyleoption_cast<const QStyleOptionButton*>(&option);
    return button != nullptr && button->features.testFlag(feature);
}

bool isLink(const QStyleOption& option) { return hasFeature(option, QStyleOptionButton::Flat); }

bool isFilled(const QStyleOption& option) {
    return hasFeature(option, QStyleOptionButton::DefaultButton) && has(option, QStyle::State_Enabled);
}

/// A smooth outline round a whole page takes milliseconds, so only the corners get one where whole pixels allow it.
void drawCard(QPainter& painter, QRect box) {
    constexpr int kCorner = kCardRadius + 1;
    const Theme& theme = Theme::current();
    const double scale = painter.device()->devicePixelRatio();
    if (scale != std::floor(scale) || std::min(box.width(), box.height()) < 3 * kCorner)
        return drawRounded(painter, box, kCardRadius, theme.base, theme.line);
    for (const Qt::Alignment corner : {Qt::AlignTop | Qt::AlignLeft, Qt::AlignTop | Qt::AlignRight,
                                       Qt::AlignBottom | Qt::AlignLeft, Qt::AlignBottom | Qt::AlignRight}) {
        const auto square = [&](int side) { return QStyle::alignedRect(Qt::LeftToRight, corner, {side, side}, box); };
        drawRounded(painter, square(3 * kCorner), kCardRadius, theme.base, theme.line);
    }
    const QRect tall = box.adjusted(kCorner, 0, -kCorner, 0), wide = box.adjusted(0, kCorner, 0, -kCorner);
    for (const int y : {tall.top(), tall.bottom()}) painter.fillRect(tall.left(), y, tall.width(), 1, theme.line);
    for (const int x : {wide.left(), wide.right()}) painter.fillRect(x, wide.top(), 1, wide.height(), theme.line);
    for (const QRect inside : QRegion(tall.adjusted(0, 1, 0, -1)) + wide.adjusted(1, 0, -1, 0))
        painter.fillRect(inside, theme.base);
}

void drawIcon(QPainter& painter, const char* name, QRect around, int pixels, Theme::Role colour = &Theme::muted) {
    iconNamed(name, colour)
        .paint(&painter, QStyle::alignedRect(Qt::LeftToRight, Qt::AlignCenter, {pixels, pixels}, around));
}

void drawField(QPainter& painter, const QStyleOption& option) {
    const Theme& theme = Theme::current();
    drawRounded(painter, option.rect, kControlRadius, has(option, QStyle::State_Enabled) ? theme.base : theme.window,
                has(option, QStyle::State_HasFocus) ? theme.accent : theme.line);
}

void drawButton(QPainter& painter, const QStyleOption& option) {
    const Theme& theme = Theme::current();
    if (isLink(option)) return;
    const bool isOn = has(option, QStyle::State_On) || has(option, QStyle::State_Sunken);
    const bool isHovered = has(option, QStyle::State_MouseOver) && has(option, QStyle::State_Enabled);
    if (isFilled(option))
        return drawRounded(painter, option.rect, kControlRadius,
                           theme.accent.lighter(isOn        ? 90
                                                : isHovered ? 110
                                                            : 100));
    drawRounded(painter, option.rect, kControlRadius,
                isOn        ? theme.selection
                : isHovered ? theme.raised
                            : theme.base,
                isOn ? theme.ramp(0.5) : theme.line);
}

void drawCheckBox(QPainter& painter, const QStyleOption& option) {
    const Theme& theme = Theme::current();
    if (!has(option, QStyle::State_On) && !has(option, QStyle::State_NoChange))
        return drawRounded(painter, option.rect, 3, theme.base, theme.muted);
    drawRounded(painter, option.rect, 3, has(option, QStyle::State_Enabled) ? theme.accent : theme.muted);
    drawIcon(painter, has(option, QStyle::State_On) ? "check-lg" : "dash", option.rect, 14, &Theme::base);
}

} // namespace

void Style::polish(QWidget* widget) {
    QProxyStyle::polish(widget);
    if (auto* field = qobject_cast<QLineEdit*>(widget); field != nullptr && field->textMargins().isNull())
        field->setTextMargins(4, 0, 2, 0);
}

void Style::drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                          const QWidget* widget) const {
    const Theme& theme = Theme::current();
    const QRect box = option->rect;
    switch (element) {
    case PE_Frame:
        if (widget != nullptr && widget->isWindow()) return drawRounded(*painter, box, 0, theme.base, theme.line);
        return drawCard(*painter, box);
    case PE_PanelButtonCommand: return drawButton(*painter, *option);
    case PE_PanelButtonTool:
        return drawRounded(*painter, box, kControlRadius, has(*option, State_On) ? theme.selection : theme.raised);
    case PE_PanelLineEdit:
        if (const auto* frame = qstyleoption_cast<const QStyleOptionFrame*>(option);
            frame != nullptr && frame->lineWidth > 0)
            drawField(*painter, *option);
        return;
    case PE_IndicatorCheckBox:
    case PE_IndicatorItemViewItemCheck: return drawCheckBox(*painter, *option);
    case PE_IndicatorBranch:
        if (has(*option, State_Children))
            drawIcon(*painter, has(*option, State_Open) ? "chevron-down" : "chevron-right", box, 10);
        return;
    case PE_IndicatorTabClose:
        return drawIcon(*painter, "x", box, 16, has(*option, State_Raised) ? &Theme::text : &Theme::muted);
    case PE_IndicatorArrowDown: return drawIcon(*painter, "chevron-down", box, 10);
    case PE_IndicatorHeaderArrow:
        return drawIcon(*painter,
                        static_cast<const QStyleOptionHeader*>(option)->sortIndicator == QStyleOptionHeader::SortUp
                            ? "caret-down-fill"
                            : "caret-up-fill",
                        box, 8, &Theme::accent);
    case PE_FrameFocusRect:
        if (has(*option, State_KeyboardFocusChange)) drawRounded(*painter, box, 4, Qt::transparent, theme.accent);
        return;
    case PE_PanelMenu: return drawRounded(*painter, box, 0, theme.base, theme.line);
    case PE_FrameTabWidget:
    case PE_FrameTabBarBase:
    case PE_IndicatorTabTearLeft:
    case PE_IndicatorTabTearRight:
    case PE_PanelScrollAreaCorner: return;
    default: QProxyStyle::drawPrimitive(element, option, painter, widget);
    }
}

void Style::drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                        const QWidget* widget) const {
    const Theme& theme = Theme::current();
    const QRect box = option->rect;
    switch (element) {
    case CE_PushButtonLabel: {
        QStyleOptionButton label = *static_cast<const QStyleOptionButton*>(option);
        if (isFilled(label) || isLink(label))
            label.palette.setColor(QPalette::ButtonText, isFilled(label) ? theme.base : theme.accent);
        return QProxyStyle::drawControl(element, &label, painter, widget);
    }
    case CE_TabBarTabShape:
        if (has(*option, State_Selected))
            painter->fillRect(box.left() + 4, box.bottom() - 1, box.width() - 8, 2, theme.accent);
        return;
    case CE_TabBarTabLabel: {
        QStyleOptionTab label = *static_cast<const QStyleOptionTab*>(option);
        label.palette.setColor(QPalette::WindowText,
                               has(label, State_Selected) || has(label, State_MouseOver) ? theme.text : theme.muted);
        return QProxyStyle::drawControl(element, &label, painter, widget);
    }
    case CE_HeaderSection:
    case CE_HeaderEmptyArea:
        painter->fillRect(box,
                          has(*option, State_MouseOver) && element == CE_HeaderSection ? theme.raised : theme.base);
        return painter->fillRect(box.left(), box.bottom(), box.width(), 1, theme.line);
    case CE_HeaderLabel: {
        QStyleOptionHeader label = *static_cast<const QStyleOptionHeader*>(option);
        label.palette.setColor(QPalette::ButtonText, theme.muted);
        label.state &= ~State_On;
        return QProxyStyle::drawControl(element, &label, painter, widget);
    }
    case CE_Splitter:
        if (has(*option, State_MouseOver)) drawRounded(*painter, box.adjusted(3, 3, -3, -3), 1, theme.accent);
        return;
    case CE_ProgressBarGroove: return drawRounded(*painter, box, kControlRadius, theme.raised);
    case CE_ProgressBarContents: {
        const auto* bar = static_cast<const QStyleOptionProgressBar*>(option);
        const double share =
            std::max(0, bar->progress - bar->minimum) / std::max(1.0, 1.0 * bar->maximum - bar->minimum);
        return drawRounded(*painter, QRectF(box.left(), box.top(), share * box.width(), box.height()), kControlRadius,
                           theme.ramp(0.5));
    }
    case CE_MenuBarEmptyArea: return painter->fillRect(box, theme.base);
    case CE_MenuBarItem:
        painter->fillRect(box, has(*option, State_Selected) ? theme.selection : theme.base);
        painter->setPen(theme.muted);
        return painter->drawText(box, static_cast<int>(Qt::AlignCenter) | Qt::TextHideMnemonic,
                                 static_cast<const QStyleOptionMenuItem*>(option)->text);
    default: QProxyStyle::drawControl(element, option, painter, widget);
    }
}

void Style::drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                               const QWidget* widget) const {
    const Theme& theme = Theme::current();
    const auto partAt = [&](SubControl part) { return subControlRect(control, option, part, widget); };
    switch (control) {
    case CC_ComboBox:
        drawField(*painter, *option);
        return drawIcon(*painter, "chevron-down", partAt(SC_ComboBoxArrow).translated(-2, 0), 10);
    case CC_SpinBox:
        drawField(*painter, *option);
        drawIcon(*painter, "chevron-up", partAt(SC_SpinBoxUp), 8);
        return drawIcon(*painter, "chevron-down", partAt(SC_SpinBoxDown), 8);
    case CC_ScrollBar: {
        const auto* bar = static_cast<const QStyleOptionSlider*>(option);
        const QWidget* area =
            widget != nullptr && widget->parentWidget() != nullptr ? widget->parentWidget()->parentWidget() : nullptr;
        painter->fillRect(option->rect, area != nullptr && area->inherits("QScrollArea") ? theme.window : theme.base);
        if (bar->maximum > bar->minimum)
            drawRounded(*painter, partAt(SC_ScrollBarSlider).adjusted(3, 3, -3, -3), 3,
                        translucent(theme.muted, has(*option, State_MouseOver) ? 200 : 100));
        return;
    }
    case CC_Slider: {
        const QPointF knob = QRectF(partAt(SC_SliderHandle)).center();
        drawRounded(*painter, QRectF(option->rect.left(), knob.y() - 2, option->rect.width(), 4), 2, theme.line);
        drawRounded(*painter, QRectF(option->rect.left(), knob.y() - 2, knob.x(), 4), 2, theme.accent);
        return drawRounded(*painter, QRectF(knob - QPointF(7, 7), QSizeF(14, 14)), 7, theme.accent,
                           has(*option, State_HasFocus) ? theme.text : theme.accent);
    }
    default: QProxyStyle::drawComplexControl(control, option, painter, widget);
    }
}

QRect Style::subControlRect(ComplexControl control, const QStyleOptionComplex* option, SubControl part,
                            const QWidget* widget) const {
    const QRect usual = QProxyStyle::subControlRect(control, option, part, widget);
    return control == CC_ComboBox && part == SC_ComboBoxEditField ? usual.adjusted(5, 0, 0, 0) : usual;
}

QRect Style::subElementRect(SubElement element, const QStyleOption* option, const QWidget* widget) const {
    QRect area = QProxyStyle::subElementRect(element, option, widget);
    if (element == SE_TabWidgetRightCorner) area.moveTop(0);
    if (element == SE_TabWidgetTabContents)
        area.adjust(-area.left(), 0, area.left(), option->rect.bottom() - area.bottom());
    return area;
}

QSize Style::sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& contents,
                              const QWidget* widget) const {
    const QSize usual = QProxyStyle::sizeFromContents(type, option, contents, widget);
    switch (type) {
    case CT_PushButton: return isLink(*option) ? contents + QSize(2, 4) : QSize(contents.width() + 22, kControlHeight);
    case CT_ComboBox:
    case CT_SpinBox: return {usual.width() + 8, kControlHeight};
    case CT_LineEdit: return {usual.width(), kControlHeight};
    case CT_ToolButton: return usual.expandedTo({kControlHeight - 2, kControlHeight - 2});
    case CT_TabBarTab: return {usual.width(), kControlHeight + 4};
    case CT_HeaderSection: return {usual.width(), kControlHeight};
    case CT_MenuBarItem: return {usual.width() + 2, contents.height() + 6};
    case CT_ItemViewItem: return usual + QSize(4, 6);
    case CT_MenuItem: return usual + QSize(8, 4);
    default: return usual;
    }
}

int Style::pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const {
    switch (metric) {
    // Wide enough that a view's square corners stay inside its round frame.
    case PM_DefaultFrameWidth: return qobject_cast<const QFrame*>(widget) != nullptr && !widget->isWindow() ? 4 : 1;
    case PM_ScrollBarExtent: return 12;
    case PM_SplitterWidth: return kGap;
    case PM_IndicatorWidth:
    case PM_IndicatorHeight: return 16;
    case PM_ButtonIconSize: return 14;
    case PM_MessageBoxIconSize: return 32;
    case PM_TabBarBaseOverlap: return -4;
    case PM_TabBarTabShiftVertical: return 0;
    default: return QProxyStyle::pixelMetric(metric, option, widget);
    }
}

int Style::styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                     QStyleHintReturn* returned) const {
    if (hint == SH_ComboBox_Popup || hint == SH_DialogButtonBox_ButtonsHaveIcons || hint == SH_EtchDisabledText)
        return 0;
    return QProxyStyle::styleHint(hint, option, widget, returned);
}

QIcon Style::standardIcon(StandardPixmap icon, const QStyleOption* /*option*/, const QWidget* /*widget*/) const {
    switch (icon) {
    case SP_MessageBoxWarning: return iconNamed("exclamation-triangle", &Theme::warning);
    case SP_MessageBoxCritical: return iconNamed("x-octagon", &Theme::trouble);
    case SP_MessageBoxInformation: return iconNamed("info-circle");
    case SP_MessageBoxQuestion: return iconNamed("question-circle");
    case SP_LineEditClearButton:
    case SP_TabCloseButton: return iconNamed("x");
    case SP_ArrowBack: return iconNamed("arrow-left");
    case SP_ArrowForward: return iconNamed("arrow-right");
    case SP_FileDialogToParent: return iconNamed("arrow-up");
    case SP_FileDialogNewFolder: return iconNamed("folder-plus");
    case SP_FileDialogListView: return iconNamed("grid");
    case SP_FileDialogDetailedView: return iconNamed("list-ul");
    case SP_ComputerIcon: return iconNamed("pc-display");
    case SP_DriveHDIcon: return iconNamed("hdd");
    case SP_DirHomeIcon: return iconNamed("house");
    case SP_DirIcon:
    case SP_DirOpenIcon:
    case SP_DirClosedIcon:
    case SP_DirLinkIcon: return iconNamed("folder");
    default: return iconNamed("file-earmark");
    }
}

} // namespace ks
