#include "model/core/text/text.h"
#include "model/report/palette.h"
#include "model/report/render/walk.h"

namespace ks {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
)";

constexpr std::string_view kStyle = R"(
body { font: var(--body)/1.5 Inter, system-ui, sans-serif; font-variant-numeric: tabular-nums; color: var(--text);
  background: var(--background); max-width: 1400px; margin: 0 auto; padding: 16px 24px; overflow-wrap: anywhere;
  print-color-adjust: exact; font-variant-ligatures: none }
h1, h2 { font-size: var(--heading); font-weight: 600; margin: 24px 0 8px } h1 { margin: 8px 0 0 } p { margin: 4px 0 }
b { font-weight: 600 } code, pre, .code { font-family: "JetBrains Mono", monospace; font-size: var(--label) }
.muted, th { color: var(--soft) } .lead { font-size: var(--verdict); font-weight: 600; margin-top: 14px }
.lead code { font-size: inherit }
.figures, .cards { display: grid; gap: 12px; margin: 12px 0 } .figures b { display: block; font-size: var(--verdict) }
.figures { grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)) }
.cards { grid-template-columns: repeat(auto-fit, minmax(340px, 1fr)) }
.figures div, .card, .scroll, .bars { background: var(--panel); border: 1px solid var(--line); border-radius: 10px;
  padding: 12px 16px }
.card b { display: block } .card b:first-child { font-size: var(--heading) } .scroll { overflow-x: auto; margin: 12px 0 }
table { border-collapse: collapse; width: 100%; overflow-wrap: normal }
th, td { padding: 4px 8px; text-align: left; white-space: nowrap } th { font-size: var(--label); font-weight: 400 }
td { border-top: 1px solid var(--line) } .number { text-align: right }
td:first-child { width: 40%; min-width: 20em; max-width: 0; overflow: hidden; text-overflow: ellipsis }
td:last-child:not(.number) { white-space: normal }
.swatch { display: inline-block; width: 9px; height: 9px; border-radius: 2px; margin-right: 8px }
.meter { display: inline-block; width: 48px; height: 8px; border-radius: 4px; margin-left: 8px; overflow: hidden;
  background: var(--raised) } .meter span { display: block; height: 8px; background: currentColor }
.key > span { margin-right: 14px; white-space: nowrap }
.bars { display: grid; grid-template-columns: fit-content(35%) 1fr auto; gap: 4px 12px; align-items: center }
.bars .track { display: flex; height: 16px; gap: 1px } .track span { border-radius: 3px }
.timeline .track { gap: 0 } .timeline .track span { border-radius: 0 } .note { margin: 12px 0 }
</style>
)";

std::string variablesOf(const Palette& palette) {
    return fmt::format(":root {{ --background: #{:06x}; --panel: #{:06x}; --raised: #{:06x}; --line: #{:06x}; --text: "
                       "#{:06x}; --soft: #{:06x}; --good: #{:06x}; --warning: #{:06x}; --bad: #{:06x} }}",
                       palette.background, palette.panel, palette.raised, palette.line, palette.text, palette.soft,
                       palette.good, palette.warning, palette.bad);
}

std::string headMarkup() {
    return fmt::format("{}:root {{ color-scheme: light dark; --verdict: {}px; --heading: {}px; --body: {}px; --label: "
                       "{}px }}\n{}\n@media (prefers-color-scheme: dark) {{ {} }}{}",
                       kHead, kVerdictPixels, kHeadingPixels, kBodyPixels, kLabelPixels, variablesOf(kLightPalette),
                       variablesOf(kDarkPalette), kStyle);
}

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
    if (style.isCode) markup = "<span class=\"code\">" + markup + "</span>";
    if (style.grade) {
        constexpr const char* kVariables[] = {"soft", "good", "warning", "bad"};
        markup = fmt::format(
            R"html(<span style="color:var(--{})">{}<span class="meter"><span style="width:{:.0f}%"></span></span></span>)html",
            kVariables[static_cast<std::size_t>(*style.grade)], markup, 100 * style.barFraction.value_or(0));
    }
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
        m_sink(fmt::format("</p>\n<div class=\"bars{}\">\n", chart.isTimeline ? " timeline" : ""));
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
        m_sink("<div class=\"cards\">\n");
        for (std::size_t row = 0; row < table.rowCount(); ++row) {
            const Card card = cardAt(table, row);
            m_sink("<div class=\"card\"><b>" + sentenceMarkup(card.figure) + "</b><b>" + sentenceMarkup(card.heading) +
                   "</b>\n");
            for (const std::string& sentence : card.sentences) writeSentence(sentence, false);
            m_sink("</div>\n");
        }
        m_sink("</div>\n");
    }

    void writeTable(const Table& table) {
        constexpr std::size_t kSurelyWhole = 20; // A longer cell may be clipped, so it is also shown on hover.
        std::vector<std::size_t> columns = titledColumns(table);
        std::erase_if(columns, [&](std::size_t column) { return table.isBlank(column); });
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
    sink(fmt::format("{0}<title>{1}</title></head><body>\n<h1>{1}</h1>\n<p class=\"muted\">{2}</p>\n", headMarkup(),
                     inertInHtml(report.title), inertInHtml(report.subtitle)));
    if (!report.note.empty()) {
        sink("<div class=\"card note\"><span class=\"muted\">From the sender</span>\n");
        for (const std::string_view line : split(report.note, '\n')) sink("<p>" + inertInHtml(line) + "</p>\n");
        sink("</div>\n");
    }
    HtmlWriter writer(sink);
    walk(report, kHtml, writer);
    sink("<p class=\"muted\">Written by Kernelscope " KERNELSCOPE_VERSION "</p>\n</body></html>\n");
}

} // namespace ks
