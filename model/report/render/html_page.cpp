#include "model/report/render/html_page.h"

#include "model/core/text.h"
#include "model/report/bandwidth_colour.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace ks {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --page: #fff; --stripe: #f4f5f8; --text: #1c2026; --muted: #626a76; --line: #d8dce2 }
@media (prefers-color-scheme: dark) {
  :root { --page: #1a1c21; --stripe: #23262c; --text: #e3e6eb; --muted: #9ba3af; --line: #3a3f48 } }
body { font: 14px/1.45 system-ui, sans-serif; background: var(--page); color: var(--text); max-width: 1400px;
  margin: 0 auto; padding: 16px 24px; overflow-wrap: anywhere; print-color-adjust: exact }
h1 { font-size: 24px; margin: 8px 0 0 } h2 { font-size: 17px; margin: 28px 0 8px } p { margin: 4px 0 }
.muted, th { color: var(--muted) } .lead { font-size: 18px; font-weight: 600; margin-top: 14px }
.figures { display: flex; flex-wrap: wrap; gap: 8px; margin: 14px 0 } .figures b { display: block; font-size: 22px }
.figures div, .card { border: 1px solid var(--line); border-radius: 6px; padding: 8px 12px; flex: 1 0 120px }
.card { margin: 8px 0 } .scroll { overflow-x: auto; margin: 10px 0 }
table { border-collapse: collapse; width: 100%; font-size: 13px; overflow-wrap: normal }
th, td { padding: 2px 7px; text-align: left; white-space: nowrap } th { border-bottom: 1px solid var(--line) }
td:first-child { width: 40%; min-width: 12em; max-width: 0; overflow: hidden; text-overflow: ellipsis }
td:last-child:not(.number) { white-space: normal }
tr:nth-child(even) { background: var(--stripe) }
.number { text-align: right; font-variant-numeric: tabular-nums }
.swatch { display: inline-block; width: 9px; height: 9px; border-radius: 2px; margin-right: 6px }
.fill { border-radius: 3px; padding: 0 5px } .key > span { margin-right: 14px; white-space: nowrap }
.bars { display: grid; grid-template-columns: fit-content(35%) 1fr auto; gap: 3px 10px; align-items: center }
.bars .track { display: flex; height: 16px }
</style>
)";

/// The analysis sets names in backticks.
std::string sentenceMarkup(std::string_view sentence) {
    const auto parts = split(sentence, '`');
    if (parts.size() % 2 == 0) return inertInHtml(sentence);
    std::string markup;
    for (std::size_t i = 0; i < parts.size(); ++i)
        markup += i % 2 == 0 ? inertInHtml(parts[i]) : "<code>" + inertInHtml(parts[i]) + "</code>";
    return markup;
}

double lengthOf(const HtmlPage::Bar& bar) {
    return std::transform_reduce(bar.segments.begin(), bar.segments.end(), 0.0, std::plus(),
                                 [](const HtmlPage::Segment& segment) { return segment.value; });
}

} // namespace

HtmlPage::HtmlPage(std::string_view title, std::string_view subtitle)
    : m_html(fmt::format("{0}<title>{1}</title></head><body>\n<h1>{1}</h1>\n<p class=\"muted\">{2}</p>\n", kHead,
                         inertInHtml(title), inertInHtml(subtitle))) {}

void HtmlPage::addHeading(std::string_view text) { m_html += "<h2>" + inertInHtml(text) + "</h2>\n"; }

void HtmlPage::addLead(std::string_view text) { m_html += "<p class=\"lead\">" + sentenceMarkup(text) + "</p>\n"; }

void HtmlPage::addText(std::string_view text) {
    if (!text.empty()) m_html += "<p>" + sentenceMarkup(text) + "</p>\n";
}

void HtmlPage::addCard(std::string_view title, const std::vector<std::string>& lines) {
    m_html += "<div class=\"card\"><b>" + sentenceMarkup(title) + "</b>\n";
    for (const std::string& line : lines) addText(line);
    m_html += "</div>\n";
}

void HtmlPage::addFigures(const std::vector<std::pair<std::string, std::string>>& figures) {
    m_html += "<div class=\"figures\">\n";
    for (const auto& [caption, value] : figures)
        m_html += fmt::format("<div><span class=\"muted\">{}</span><b>{}</b></div>\n", inertInHtml(caption),
                              inertInHtml(value));
    m_html += "</div>\n";
}

void HtmlPage::addKey(const std::vector<std::pair<std::string, std::uint32_t>>& entries) {
    m_html += "<p class=\"key\">";
    for (const auto& [name, rgb] : entries) m_html += "<span>" + afterSwatch(rgb, inertInHtml(name)) + "</span> ";
    m_html += "</p>\n";
}

void HtmlPage::addBars(const std::vector<Bar>& bars) {
    double longest = 1e-9;
    for (const Bar& bar : bars) longest = std::max(longest, lengthOf(bar));
    m_html += "<div class=\"bars\">\n";
    for (const Bar& bar : bars) {
        m_html += fmt::format("<span>{}</span><span class=\"track\">", inertInHtml(elided(bar.name, 80)));
        for (const Segment& segment : bar.segments) {
            m_html += fmt::format(R"(<span style="width:{:.3f}%{}" title="{}"></span>)", 100 * segment.value / longest,
                                  segment.rgb ? fmt::format(";background:#{:06x}", *segment.rgb) : "",
                                  inertInHtml(segment.hover));
        }
        m_html += fmt::format("</span><span class=\"number\">{}</span>\n", inertInHtml(bar.note));
    }
    m_html += "</div>\n";
}

void HtmlPage::addTable(const Table& table, std::size_t rowLimit, const CellDecorator& decorate) {
    if (table.rowCount() > 0) m_html += "<div class=\"scroll\">" + tableAsHtml(table, rowLimit, decorate) + "</div>\n";
}

std::string HtmlPage::finish() const {
    return m_html + "<p class=\"muted\">Written by Kernelscope " KERNELSCOPE_VERSION "</p>\n</body></html>\n";
}

std::string HtmlPage::afterSwatch(std::uint32_t rgb, std::string_view markup) {
    return fmt::format(R"(<span class="swatch" style="background:#{:06x}"></span>{})", rgb, markup);
}

std::string HtmlPage::filled(std::uint32_t rgb, std::string_view markup) {
    return fmt::format(R"(<span class="fill" style="background:#{:06x};color:{}">{}</span>)", rgb,
                       isBright(rgb) ? "#000" : "#fff", markup);
}

std::string HtmlPage::withHover(std::string_view text, std::string_view markup) {
    std::vector<std::string> lines;
    std::ranges::transform(split(text, '\n'), std::back_inserter(lines), inertInHtml);
    return fmt::format(R"(<span title="{}">{}</span>)", joined(lines, "&#10;"), markup);
}

} // namespace ks
