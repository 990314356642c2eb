#include "widgets/common/fact_sheet.h"

#include "model/qt/strings.h"
#include "widgets/common/theme.h"

#include <QApplication>
#include <QClipboard>
#include <QEvent>

namespace ks {

FactSheet::FactSheet(int namePercent) : m_namePercent(namePercent) {
    setOpenLinks(false);
    setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& url) {
        const std::function<void()> action = m_actions.at(url.path().toInt()); // It may rebuild this sheet.
        action();
    });
}

void FactSheet::begin() {
    m_rows.clear();
    m_actions.clear();
}

void FactSheet::addHeading(std::string_view text) {
    m_rows += QString("<tr><td colspan=2 style='padding-top:%1px'><b>").arg(m_rows.isEmpty() ? 0 : 9) + escaped(text) +
              "</b></td></tr>";
}

void FactSheet::addRow(std::string_view name, const QString& html) {
    m_rows += "<tr><td width='" + QString::number(m_namePercent) + "%' class=name>" + escaped(name) + "</td><td>" +
              html + "</td></tr>";
}

void FactSheet::addFact(std::string_view name, std::string_view value) { addRow(name, escaped(value)); }

void FactSheet::addLink(std::string_view name, std::string_view value, std::function<void()> action) {
    addRow(name, QString("<a href='%1'>").arg(m_actions.size()) + escaped(value) + "</a>");
    m_actions.push_back(std::move(action));
}

void FactSheet::addText(std::string_view text) { m_rows += "<tr><td colspan=2>" + escaped(text) + "</td></tr>"; }

void FactSheet::addCode(std::string_view text) {
    m_rows += "<tr><td colspan=2 class=code>" + escaped(text) + "</td></tr>";
}

void FactSheet::addFullName(std::string_view name) {
    addHeading("Full name");
    addCode(elided(name, 3000));
    addTextAndLink("", "Copy", [text = qs(name)] { QApplication::clipboard()->setText(text); });
}

void FactSheet::addTextAndLink(std::string_view text, std::string_view link, std::function<void()> action) {
    m_rows += "<tr><td colspan=2>" + escaped(text) + QString(" <a href='%1'>").arg(m_actions.size()) + escaped(link) +
              "</a></td></tr>";
    m_actions.push_back(std::move(action));
}

void FactSheet::finish() {
    const Theme& theme = Theme::current();
    const QFont code = fontOf(TextRole::Code);
    document()->setDefaultStyleSheet(
        QString(".name { color: %1; padding-right: 6px } a { color: %2; text-decoration: none } b { font-weight: 600 } "
                ".code { font-family: '%3'; font-size: %4pt }")
            .arg(theme.muted.name(), theme.accent.name(), code.family())
            .arg(code.pointSizeF()));
    setHtml("<table width='100%' cellspacing=0 cellpadding=2>" + m_rows + "</table>");
}

void FactSheet::changeEvent(QEvent* event) {
    QTextBrowser::changeEvent(event);
    if (event->type() == QEvent::PaletteChange) finish();
}

} // namespace ks
