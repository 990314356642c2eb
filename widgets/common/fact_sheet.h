#pragma once

#include <QTextBrowser>

#include <functional>

namespace ks {

/// Sections of named values. Everything given to it is shown as text, never as markup.
class FactSheet : public QTextBrowser {
public:
    /// The names' column takes this percent of the width.
    explicit FactSheet(int namePercent = 42);

    void begin();
    void addHeading(std::string_view text);
    void addFact(std::string_view name, std::string_view value);
    void addLink(std::string_view name, std::string_view value, std::function<void()> action);
    void addText(std::string_view text);
    /// In the font for names and source.
    void addCode(std::string_view text);
    /// Under a heading, with a link that copies it.
    void addFullName(std::string_view name);
    void addTextAndLink(std::string_view text, std::string_view link, std::function<void()> action);
    void finish();

protected:
    void changeEvent(QEvent* event) override;

private:
    void addRow(std::string_view name, const QString& html);

    int m_namePercent;
    QString m_rows;
    std::vector<std::function<void()>> m_actions;
};

} // namespace ks
