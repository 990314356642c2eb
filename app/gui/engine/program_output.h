#pragma once

#include <QPlainTextEdit>
#include <QTimer>

#include <functional>
#include <memory>

namespace ks {

/// What a user's program prints, as it comes.
class ProgramOutput : public QPlainTextEdit {
public:
    /// Any thread may call it, even once the widget is gone.
    using Printer = std::function<void(std::string_view bytes)>;

    ProgramOutput();
    /// Clears what was shown.
    Printer begin();
    void end();

private:
    struct Unread;
    void showUnread();

    std::shared_ptr<Unread> m_unread;
    QTimer m_refresh;
};

} // namespace ks
