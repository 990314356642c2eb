#include "app/gui/engine/program_output.h"

#include "model/qt/strings.h"
#include "widgets/common/controls.h"

#include <mutex>

namespace ks {

struct ProgramOutput::Unread {
    std::mutex mutex;
    std::string bytes;
};

ProgramOutput::ProgramOutput() {
    named(this, "Program output");
    setReadOnly(true);
    setMaximumBlockCount(5000);
    setFont(fontOf(TextRole::Code));
    setPlaceholderText("What the program prints appears here.");
    m_refresh.callOnTimeout([this] { showUnread(); });
}

ProgramOutput::Printer ProgramOutput::begin() {
    constexpr int kRefreshMs = 100;
    clear();
    m_unread = std::make_shared<Unread>();
    m_refresh.start(kRefreshMs);
    return [unread = m_unread](std::string_view bytes) {
        constexpr std::size_t kMostUnread = 1 << 15; // A chatty program must not stall the window.
        const std::lock_guard lock(unread->mutex);
        unread->bytes += bytes;
        if (unread->bytes.size() > kMostUnread) unread->bytes.erase(0, unread->bytes.size() - kMostUnread);
    };
}

void ProgramOutput::end() {
    m_refresh.stop();
    showUnread();
}

void ProgramOutput::showUnread() {
    std::string text;
    {
        const std::lock_guard lock(m_unread->mutex);
        text.swap(m_unread->bytes);
    }
    if (text.empty()) return;
    moveCursor(QTextCursor::End);
    insertPlainText(qs(printable(text, "\n\r\t")));
}

} // namespace ks
