#include "widgets/pages/query/query_editor.h"

#include "widgets/common/controls.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QRegularExpression>
#include <QTextBlock>

namespace ks {

QueryEditor::QueryEditor(QStringList words) {
    named(this, "Query");
    setFont(fontOf(TextRole::Code));
    setTabChangesFocus(true);
    setPlaceholderText("Type a query in SQL, or choose an example.");
    words
        << QString(
               "SELECT FROM WHERE GROUP ORDER HAVING LIMIT JOIN BETWEEN DISTINCT DESC WITH NULL count sum avg min max")
               .split(' ');
    words.removeDuplicates();
    words.sort(Qt::CaseInsensitive);
    m_completer = new QCompleter(words, this);
    m_completer->setWidget(this);
    m_completer->setCaseSensitivity(Qt::CaseInsensitive);
    named(m_completer->popup(), "Completions")->setFont(font());
    connect(m_completer, qOverload<const QString&>(&QCompleter::activated), this, [this](const QString& word) {
        QTextCursor cursor = textCursor();
        cursor.movePosition(QTextCursor::Left, QTextCursor::KeepAnchor, static_cast<int>(wordBeforeCursor().size()));
        cursor.insertText(word);
    });
}

QString QueryEditor::wordBeforeCursor() const {
    static const QRegularExpression lastWord(R"(\b\w+$)");
    return lastWord.match(textCursor().block().text().left(textCursor().positionInBlock())).captured();
}

void QueryEditor::replaceText(const QString& text) {
    selectAll();
    insertPlainText(text);
}

void QueryEditor::selectWordAt(std::size_t byte) {
    QTextCursor cursor = textCursor();
    cursor.setPosition(
        static_cast<int>(QString::fromUtf8(toPlainText().toUtf8().left(static_cast<qsizetype>(byte))).size()));
    cursor.movePosition(QTextCursor::EndOfWord, QTextCursor::KeepAnchor);
    setTextCursor(cursor);
    setFocus();
}

bool QueryEditor::focusNextPrevChild(bool next) {
    return !m_completer->popup()->isVisible() && QPlainTextEdit::focusNextPrevChild(next);
}

void QueryEditor::keyPressEvent(QKeyEvent* event) {
    constexpr int kFewestLetters = 2, kPopupWidth = 220;
    const bool isEnter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
    if (isEnter && event->modifiers().testFlag(Qt::ControlModifier)) {
        m_completer->popup()->hide();
        return onRun();
    }
    // The completer takes these.
    if (m_completer->popup()->isVisible() && (isEnter || event->key() == Qt::Key_Tab || event->key() == Qt::Key_Escape))
        return event->ignore();
    QPlainTextEdit::keyPressEvent(event);
    const QString word = wordBeforeCursor();
    m_completer->setCompletionPrefix(word);
    const bool isWhole = m_completer->currentCompletion().compare(word, Qt::CaseInsensitive) == 0;
    if (event->text().isEmpty() || word.size() < kFewestLetters || isWhole) return m_completer->popup()->hide();
    QRect place = cursorRect();
    place.setWidth(kPopupWidth);
    m_completer->complete(place);
    m_completer->popup()->setCurrentIndex(m_completer->completionModel()->index(0, 0));
}

} // namespace ks
