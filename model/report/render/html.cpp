#include "model/core/text.h"
#include "model/report/bandwidth_colour.h"
#include "model/report/render/walk.h"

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

std::string afterSwatch(std::uint32_t rgb, std::string_view markup) {
    return fmt::format(R"(<span class="swatch" style="background:#{:06x}"></span>{})", rgb, markup);
}

std::string cellMarkup(const char* tag, const Heading& heading, const std::string& text, const CellStyle& style,
                       std::string_view hover) {
    constexpr std::size_t kLongestCell = 160; // About the page's width.
    std::string markup = inertInHtml(elided(text, kLongestCell));
    if (style.fillRgb)
        markup = fmt::format(R"(<span class="fill" style="background:#{:06x};color:{}">{}</span>)", *style.fillRgb,
                             isBright(*style.fillRgb) ? "#000" : "#fff", markup);
    std::vector<std::string> lines;
    std::ranges::transform(split(hover, '\n'), std::back_inserter(lines), inertInHtml);
    return fmt::format("<{0}{1}{2}>{3}</{0}>", tag, heading.format == Format::Text ? "" : " class=\"number\"",
                       hover.empty() ? "" : " title=\"" + joined(lines, "&#10;") + '"',
                       style.swatchRgb ? afterSwatch(*style.swatchRgb, markup) : markup);
}

class HtmlWriter {
public:
    explicit HtmlWriter(const Sink& sink) : m_sink(sink) {}

    void write(const Report::Title& title) { m_sink("<h2>" + inertInHtml(title.text) + "</h2>\n"); }
    void write(const Report::Code& code) {
        m_sink("<pre>");
        for (const std::string_view line : split(code.text, '\n')) m_sink(inertInHtml(line) + '\n');
        m_sink("</pre>\n");
    }
    void writeSentence(const std::string& sentence, bool leads) {
        m_sink((leads ? "<p class=\"lead\">" : "<p>") + sentenceMarkup(sentence) + "</p>\n");
    }
    void writeRest(const std::string& sentence) { m_sink("<p class=\"muted\">" + sentence + "</p>\n"); }

    void write(const Report::Figures& figures) {
        m_sink("<div class=\"figures\">\n");
        for (const std::size_t column : titledColumns(figures.table))
            m_sink(fmt::format("<div><span class=\"muted\">{}</span><b>{}</b></div>\n",
                               inertInHtml(figures.table.headings()[column].title),
                               inertInHtml(shownAt(figures.table, 0, column))));
        m_sink("</div>\n");
    }

    void write(const Report::Bars& chart) {
        m_sink("<p class=\"key\">");
        for (const auto& [name, rgb] : chart.legend)
            m_sink("<span>" + afterSwatch(rgb, inertInHtml(name)) + "</span> ");
        m_sink("</p>\n<div class=\"bars\">\n");
        double longest = 1e-9;
        for (const Report::Bars::Bar& bar : chart.bars) {
            double length = 0;
            for (const Report::Bars::Segment& segment : bar.segments)
                longest = std::max(longest, length += segment.value);
        }
        for (const Report::Bars::Bar& bar : chart.bars) {
            m_sink(fmt::format("<span>{}</span><span class=\"track\">", inertInHtml(elided(bar.name, 80))));
            for (const Report::Bars::Segment& segment : bar.segments)
                m_sink(fmt::format(R"(<span style="width:{:.3f}%{}" title="{}"></span>)", 100 * segment.value / longest,
                                   segment.rgb ? fmt::format(";background:#{:06x}", *segment.rgb) : "",
                                   inertInHtml(segment.hover)));
            m_sink(fmt::format("</span><span class=\"number\">{}</span>\n", inertInHtml(bar.note)));
        }
        m_sink("</div>\n");
    }

    void writeCards(const Table& table) {
        for (std::size_t row = 0; row < table.rowCount(); ++row) {
            const Card card = cardAt(table, row);
            m_sink("<div class=\"card\"><b>" + sentenceMarkup(card.figure + " · " + card.heading) + "</b>\n");
            for (const std::string& sentence : card.sentences) writeSentence(sentence, false);
            m_sink("</div>\n");
        }
    }

    void writeTable(const Table& table) {
        constexpr std::size_t kSurelyWhole = 20; // A longer cell may be clipped, so it is also shown on hover.
        const std::vector<std::size_t> columns = titledColumns(table);
        m_sink("<div class=\"scroll\"><table>\n<tr>");
        for (const std::size_t column : columns) {
            const Heading& heading = table.headings()[column];
            m_sink(cellMarkup("th", heading, heading.title, {}, heading.help));
        }
        for (std::size_t row = 0; row < table.rowCount(); ++row) {
            m_sink("</tr>\n<tr>");
            for (const std::size_t column : columns) {
                const std::string text = shownAt(table, row, column), hover = table.hover(row, column);
                m_sink(cellMarkup("td", table.headings()[column], text, table.style(row, column),
                                  hover.empty() && characterCount(text) > kSurelyWhole ? text : hover));
            }
        }
        m_sink("</tr>\n</table></div>\n");
    }

private:
    const Sink& m_sink;
};

} // namespace

std::string inertInHtml(std::string_view text) {
    std::string inert;
    for (const char c : printable(text))
        inert += contains("<>&\"'", {&c, 1}) ? fmt::format("&#{};", int{c}) : std::string(1, c);
    return inert;
}

void renderHtml(const Report& report, const Sink& sink) {
    sink(fmt::format("{0}<title>{1}</title></head><body>\n<h1>{1}</h1>\n<p class=\"muted\">{2}</p>\n", kHead,
                     inertInHtml(report.title), inertInHtml(report.subtitle)));
    HtmlWriter writer(sink);
    walk(report, kHtml, writer);
    sink("<p class=\"muted\">Written by Kernelscope " KERNELSCOPE_VERSION "</p>\n</body></html>\n");
}

} // namespace ks
