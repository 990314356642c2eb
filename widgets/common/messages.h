#pragma once

#include "widgets/common/icons.h"

#include <QFrame>
#include <QLabel>
#include <QPushButton>

#include <functional>

namespace ks {

/// A strip above a page's content. It never blocks the window, and is hidden while it has nothing to say.
class Banner : public QFrame {
public:
    enum class Kind { News, Warning, Error };
    explicit Banner(Kind kind);

    void setMessage(const QString& message);
    QString message() const { return m_label->text(); }
    void addControl(QWidget* control);
    void addButton(const QString& text, const std::function<void()>& onClick);

    std::function<void()> onDismissed;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Kind m_kind;
    QLabel* m_label;
};

/// What a page shows when it has nothing: an icon, the reason and the next action.
class EmptyState : public QWidget {
public:
    EmptyState();

    void setReason(const QString& icon, const QString& title, const QString& explanation);
    /// Empty `text` hides the button.
    void setAction(const QString& text, std::function<void()> action = {});

    // It takes the room that there is. Every layout above it would otherwise wrap its text again at many widths.
    bool hasHeightForWidth() const override { return false; }
    int heightForWidth(int /*width*/) const override { return -1; }

private:
    IconLabel* m_icon;
    QLabel* m_title;
    QLabel* m_explanation;
    QPushButton* m_button;
    std::function<void()> m_action;
};

} // namespace ks
