#include "widgets/common/controls.h"

#include "model/qt/strings.h"
#include "widgets/common/icons.h"
#include "widgets/common/settings_file.h"

#include <QDoubleValidator>
#include <QLineEdit>
#include <QPainter>
#include <QScrollArea>
#include <QSplitter>

namespace ks {
namespace {

void styleLabel(QLabel& label, TextRole role) {
    label.setTextFormat(Qt::PlainText);
    label.setFont(fontOf(role));
    if (role == TextRole::Muted || role == TextRole::Label) label.setForegroundRole(QPalette::PlaceholderText);
}

QBoxLayout* boxOf(QBoxLayout::Direction direction, std::initializer_list<LayoutItem> items, int margin) {
    auto* box = new QBoxLayout(direction);
    box->setContentsMargins(margin, margin, margin, margin);
    box->setSpacing(kGap);
    for (const LayoutItem& entry : items) {
        if (const auto* widget = std::get_if<QWidget*>(&entry.item))
            box->addWidget(*widget, entry.stretch);
        else if (const auto* layout = std::get_if<QLayout*>(&entry.item))
            box->addLayout(*layout, entry.stretch);
        else
            box->addStretch(1);
    }
    return box;
}

} // namespace

QLabel* makeLabel(const QString& text, TextRole role, bool wraps) {
    auto* label = new QLabel;
    styleLabel(*label, role);
    label->setText(text);
    label->setWordWrap(wraps);
    return label;
}

QPushButton* makeButton(const QString& text, const std::function<void()>& onClick) {
    auto* button = named(new QPushButton(withoutMnemonic(text)), text);
    QObject::connect(button, &QPushButton::clicked, button, onClick);
    return button;
}

QPushButton* makeLink(const QString& text, const std::function<void()>& onClick) {
    QPushButton* link = makeButton(text, onClick);
    link->setFlat(true);
    link->setCursor(Qt::PointingHandCursor);
    return link;
}

QToolButton* makeIconButton(const QString& name, const QString& icon, const std::function<void()>& onClick) {
    auto* button = named(new QToolButton, name);
    button->setIcon(iconNamed(icon));
    button->setIconSize({14, 14});
    button->setToolTip(name);
    button->setAutoRaise(true);
    QObject::connect(button, &QToolButton::clicked, button, onClick);
    return button;
}

QLineEdit* makeSearchField(const QString& name, const QString& hint) {
    auto* field = named(new QLineEdit, name);
    field->setPlaceholderText(hint);
    field->setClearButtonEnabled(true);
    auto* magnifier = new IconLabel(13, iconNamed("search"));
    magnifier->setParent(field);
    magnifier->move(9, (kControlHeight - 13) / 2);
    field->setTextMargins(24, 0, 0, 0);
    return field;
}

QComboBox* makeComboBox(const QString& name, const QStringList& items) {
    auto* box = named(new QComboBox, name);
    box->addItems(items);
    box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    return box;
}

QLineEdit* makeNumberField(const QString& name, const QString& unit,
                           const std::function<void(std::optional<double>)>& onChanged, double first) {
    auto* field = named(new QLineEdit, name);
    auto* positive = new QDoubleValidator(0, 1e9, 4, field);
    positive->setLocale(QLocale::c());
    field->setValidator(positive);
    field->setPlaceholderText(unit);
    if (first > 0) field->setText(QString::number(first, 'g', 9));
    field->setMaximumWidth(12 * field->fontMetrics().averageCharWidth());
    QObject::connect(field, &QLineEdit::textChanged, field, [onChanged](const QString& text) {
        onChanged(text.toDouble() > 0 ? std::optional(text.toDouble()) : std::nullopt);
    });
    return field;
}

QWidget* splitOf(const QString& name, Qt::Orientation orientation,
                 std::initializer_list<std::pair<QWidget*, int>> panes) {
    auto* splitter = new QSplitter(orientation);
    splitter->setChildrenCollapsible(false);
    QList<int> sizes;
    for (const auto& [pane, share] : panes) {
        splitter->addWidget(pane);
        sizes << 1000 * share;
    }
    const QString key = "panes/" + name;
    QList<int> chosen;
    for (const QString& size : remembered::value(key).toStringList()) chosen << std::clamp(size.toInt(), 1, 100'000);
    splitter->setSizes(chosen.size() == sizes.size() ? chosen : sizes);
    splitter->setObjectName(name + " panes");
    QObject::connect(splitter, &QSplitter::splitterMoved, splitter, [splitter, key] {
        QStringList shares; // Scaled up, since a size under a pane's minimum would not be kept.
        for (const int size : splitter->sizes()) shares << QString::number(10 * size);
        remembered::put(key, shares);
    });
    return splitter;
}

QString withoutMnemonic(QString text) { return text.replace('&', "&&"); }

QBoxLayout* rowOf(std::initializer_list<LayoutItem> items, int margin) {
    return boxOf(QBoxLayout::LeftToRight, items, margin);
}
QBoxLayout* columnOf(std::initializer_list<LayoutItem> items, int margin) {
    return boxOf(QBoxLayout::TopToBottom, items, margin);
}

QWidget* widgetOf(QLayout* layout) {
    auto* widget = new QWidget;
    widget->setLayout(layout);
    return widget;
}

QFrame* cardOf(QLayout* layout) {
    auto* card = new QFrame;
    card->setFrameShape(QFrame::StyledPanel);
    layout->setContentsMargins(kCardPadding, kGap, kCardPadding, kGap);
    card->setLayout(layout);
    return card;
}

QWidget* scrollingPageOf(QLayout* content) {
    auto* page = new QScrollArea;
    page->setWidgetResizable(true);
    page->setFrameShape(QFrame::NoFrame);
    page->setFocusPolicy(Qt::NoFocus);
    page->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    page->setWidget(widgetOf(content));
    return page;
}

void clearLayout(QLayout& layout) {
    while (const std::unique_ptr<QLayoutItem> item{layout.takeAt(0)}) {
        if (item->widget() == nullptr) continue;
        item->widget()->hide();
        item->widget()->deleteLater();
    }
}

ElidedLabel::ElidedLabel(TextRole role) { styleLabel(*this, role); }

void ElidedLabel::setLine(const QString& line) {
    setText(qs(printable(line.toStdString())));
    setToolTip(plainToolTip(line.toStdString()));
}

void ElidedLabel::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.drawText(rect(), static_cast<int>(alignment()),
                     fontMetrics().elidedText(text(),
                                              font().bold() || font().family() == fontOf(TextRole::Code).family()
                                                  ? Qt::ElideMiddle
                                                  : Qt::ElideRight,
                                              width() + 1));
}

} // namespace ks
