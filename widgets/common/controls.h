#pragma once

#include "widgets/common/theme.h"

// Small builders, so that every page's labels, buttons and spacing are alike.

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QToolButton>

#include <functional>
#include <optional>
#include <variant>

class QLineEdit;

namespace ks {

/// Shows its text as it is, never as markup.
QLabel* makeLabel(const QString& text = {}, TextRole role = TextRole::Body, bool wraps = false);

/// `name` identifies a control to tests and to screen readers.
template <class Widget>
Widget* named(Widget* widget, const QString& name) {
    widget->setObjectName(name);
    widget->setAccessibleName(name);
    return widget;
}

QPushButton* makeButton(const QString& text, const std::function<void()>& onClick);
/// Looks like a link.
QPushButton* makeLink(const QString& text, const std::function<void()>& onClick);
/// `name` is its tooltip too.
QToolButton* makeIconButton(const QString& name, const QString& icon, const std::function<void()>& onClick);
/// A text box with a magnifier and a button that clears it.
QLineEdit* makeSearchField(const QString& name, const QString& hint);
QComboBox* makeComboBox(const QString& name, const QStringList& items = {});

/// For a number above zero. `onChanged` gets nothing while it is empty.
QLineEdit* makeNumberField(const QString& name, const QString& unit,
                           const std::function<void(std::optional<double>)>& onChanged, double first = 0);
/// For buttons, tabs and menus, where an ampersand would mark a shortcut.
QString withoutMnemonic(QString text);

struct Stretch {};
struct LayoutItem {
    LayoutItem(QWidget* widget, int share = 0) : item(widget), stretch(share) {}
    LayoutItem(QLayout* layout, int share = 0) : item(layout), stretch(share) {}
    LayoutItem(Stretch space) : item(space) {}

    std::variant<QWidget*, QLayout*, Stretch> item;
    int stretch = 0;
};
QBoxLayout* rowOf(std::initializer_list<LayoutItem> items, int margin = 0);
QBoxLayout* columnOf(std::initializer_list<LayoutItem> items, int margin = 0);
QWidget* widgetOf(QLayout* layout);
/// A rounded panel.
QFrame* cardOf(QLayout* layout);
/// Scrolls up and down where `content` does not fit.
QWidget* scrollingPageOf(QLayout* content);
/// Empties it. Its widgets go later, since one of them may have led here.
void clearLayout(QLayout& layout);
/// Panes with a handle between them, each with its share of the room until the user moves that.
QWidget* splitOf(const QString& name, Qt::Orientation orientation,
                 std::initializer_list<std::pair<QWidget*, int>> panes);

/// One line that is cut with an ellipsis where it does not fit, and is whole in its tooltip.
class ElidedLabel : public QLabel {
public:
    explicit ElidedLabel(TextRole role = TextRole::Muted);
    void setLine(const QString& line);
    QSize minimumSizeHint() const override { return {40, QLabel::minimumSizeHint().height()}; }

protected:
    void paintEvent(QPaintEvent* event) override;
};

} // namespace ks
