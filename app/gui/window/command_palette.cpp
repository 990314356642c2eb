#include "app/gui/window/command_palette.h"

#include "model/qt/strings.h"
#include "widgets/common/controls.h"
#include "widgets/common/theme.h"

#include <QCoreApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QTreeWidget>

namespace ks {
namespace {

/// Lower is better: words that start where a word does, then the shorter text. Nothing if a word is not there.
std::optional<qsizetype> costOf(const QString& text, const QStringList& words) {
    qsizetype cost = words.isEmpty() ? 0 : text.size();
    for (const QString& word : words) {
        if (!text.contains(word, Qt::CaseInsensitive)) return std::nullopt;
        if (!(' ' + text).contains(' ' + word, Qt::CaseInsensitive)) cost += 1000;
    }
    return cost;
}

} // namespace

CommandPalette::CommandPalette(QWidget* parent, std::vector<Command> commands)
    : QDialog(parent, Qt::Popup), m_commands(std::move(commands)), m_query(named(new QLineEdit, "Find a command")),
      m_matches(named(new QTreeWidget, "Commands")) {
    setAttribute(Qt::WA_DeleteOnClose);
    m_query->setPlaceholderText("Type a command, a page, a file or a sample");
    m_query->installEventFilter(this);
    m_matches->setColumnCount(2);
    m_matches->setHeaderHidden(true);
    m_matches->setRootIsDecorated(false);
    m_matches->setFocusPolicy(Qt::NoFocus);
    m_matches->header()->setStretchLastSection(false);
    m_matches->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_matches->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
    auto* frame = new QFrame;
    frame->setFrameShape(QFrame::Box);
    frame->setForegroundRole(QPalette::PlaceholderText);
    frame->setLayout(columnOf({m_query, m_matches}, 8));
    setLayout(rowOf({frame}));
    resize(90 * fontMetrics().averageCharWidth(), 24 * fontMetrics().height());
    move(parent->mapToGlobal(QPoint((parent->width() - width()) / 2, 4 * fontMetrics().height())));

    connect(m_query, &QLineEdit::textChanged, this, &CommandPalette::showMatches);
    connect(m_query, &QLineEdit::returnPressed, this, &CommandPalette::runCurrent);
    connect(m_matches, &QTreeWidget::itemClicked, this, &CommandPalette::runCurrent);
    showMatches();
    m_query->setFocus();
}

void CommandPalette::showMatches() {
    const QStringList words = m_query->text().split(' ', Qt::SkipEmptyParts);
    std::vector<std::pair<qsizetype, int>> ranked;
    for (int index = 0; index < std::ssize(m_commands); ++index) {
        if (const auto cost = costOf(m_commands[index].text, words)) ranked.emplace_back(*cost, index);
    }
    std::ranges::sort(ranked);
    m_matches->clear();
    for (const auto& [cost, index] : ranked) {
        const Command& command = m_commands[index];
        auto* item = new QTreeWidgetItem(m_matches, {qs(printable(command.text.toStdString())), command.keys});
        item->setData(0, Qt::UserRole, index);
        item->setSizeHint(0, {0, fontMetrics().height() + 8});
        item->setForeground(1, Theme::current().muted);
    }
    if (ranked.empty())
        (new QTreeWidgetItem(m_matches, {"No command here has those words."}))->setFlags(Qt::NoItemFlags);
    else
        m_matches->setCurrentItem(m_matches->topLevelItem(0));
}

void CommandPalette::runCurrent() {
    const QTreeWidgetItem* item = m_matches->currentItem();
    if (item == nullptr) return;
    // Once this has closed and given the keyboard back.
    QMetaObject::invokeMethod(parent(), m_commands[item->data(0, Qt::UserRole).toInt()].run, Qt::QueuedConnection);
    close();
}

bool CommandPalette::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() != QEvent::KeyPress) return false;
    const int key = static_cast<QKeyEvent*>(event)->key();
    const bool moves = key == Qt::Key_Up || key == Qt::Key_Down || key == Qt::Key_PageUp || key == Qt::Key_PageDown;
    if (moves) QCoreApplication::sendEvent(m_matches, event);
    return moves;
}

} // namespace ks
