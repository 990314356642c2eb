#pragma once

#include <QPlainTextEdit>

#include <functional>

class QCompleter;

namespace ks {

/// A text box for SQL, which offers the words that begin as the one being typed does.
class QueryEditor : public QPlainTextEdit {
public:
    explicit QueryEditor(QStringList words);

    /// Replaces the text in a way that Undo takes back.
    void replaceText(const QString& text);
    /// Selects the word at a place in the text's UTF-8.
    void selectWordAt(std::size_t byte);

    std::function<void()> onRun;

protected:
    void keyPressEvent(QKeyEvent* event) override;
    bool focusNextPrevChild(bool next) override;

private:
    QString wordBeforeCursor() const;

    QCompleter* m_completer;
};

} // namespace ks
