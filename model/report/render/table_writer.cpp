#include "model/report/render/table_writer.h"

#include "model/core/text.h"

#include <fmt/core.h>

namespace ks {
namespace {

constexpr std::size_t kWidestText = 64;

using ShownCell = std::pair<std::string, const Heading*>;

/// Line 0 is the header.

template <class Visit>
void forEachShownLine(const Table& table, std::size_t rowLimit, Visit visit) {
    for (std::size_t line = 0; line <= std::min(table.rowCount(), rowLimit); ++line) {
        std::vector<ShownCell> cells;
        for (std::size_t column = 0; column < table.headings().size(); ++column) {
            const Heading& heading = table.headings()[column];
            if (!heading.title.empty())
                cells.emplace_back(line == 0 ? heading.title : table.cell(line - 1, column).shown(heading.format),
                                   &heading);
        }
        visit(cells, line);
    }
}

std::string csvField(const Cell& cell, Format format) {
    if (const double* number = cell.number())
        return fmt::format("{}", format == Format::Time ? *number / 1e3 : *number);
    if (!cell.known()) return {};
    std::string text = inertInSpreadsheet(printable(*cell.text()));
    if (text.find_first_of(",;\"") == std::string::npos) return text;
    std::string quoted = "\"";
    for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
}

} // namespace

std::string tableAsText(const Table& table, std::size_t rowLimit, const CellDecorator& decorate) {
    const std::size_t rows = std::min(table.rowCount(), rowLimit);
    std::vector<std::string> lines(rows + 1);
    for (std::size_t column = 0; column < table.headings().size(); ++column) {
        const Heading& heading = table.headings()[column];
        if (heading.title.empty()) continue;
        std::vector<std::string> cells{printable(heading.title)};
        for (std::size_t row = 0; row < rows; ++row) {
            // Nothing stands right of the last column, so a sentence there can be whole.
            const std::size_t limit = column + 1 == table.headings().size() ? 4 * kWidestText : kWidestText;
            cells.push_back(elided(printable(table.cell(row, column).shown(heading.format)), limit));
        }
        std::size_t width = 0;
        for (const std::string& cell : cells) width = std::max(width, characterCount(cell));
        for (std::size_t line = 0; line <= rows; ++line) {
            const std::string padding(width - characterCount(cells[line]), ' ');
            const std::string padded = heading.format == Format::Text ? cells[line] + padding : padding + cells[line];
            lines[line] += (decorate && line > 0 ? decorate(line - 1, heading, padded) : padded) + "  ";
        }
    }
    std::string text;
    for (const std::string& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    if (rows < table.rowCount()) text += fmt::format("… and {} more\n", table.rowCount() - rows);
    return text;
}

std::string inertInMarkdown(std::string_view text) {
    std::string inert;
    for (const char c : printable(text)) {
        // A joiner after @ and in "://" keeps GitHub from mentioning someone, or making a link.
        if (c == '/' && inert.ends_with(':')) inert += "&#8288;";
        if (contains("\\`*_[]<>|~&#!$", {&c, 1})) inert += '\\';
        inert += c;
        if (c == '@') inert += "&#8288;";
    }
    return inert;
}

std::string inertInHtml(std::string_view text) {
    std::string inert;
    for (const char c : printable(text))
        inert += contains("<>&\"'", {&c, 1}) ? fmt::format("&#{};", int{c}) : std::string(1, c);
    return inert;
}

std::string tableAsMarkdown(const Table& table, std::size_t rowLimit) {
    std::string text;
    forEachShownLine(table, rowLimit, [&](const std::vector<ShownCell>& cells, std::size_t line) {
        std::string rule = "|";
        text += '|';
        for (const auto& [cell, heading] : cells) {
            text += fmt::format(" {} |", inertInMarkdown(cell));
            rule += heading->format == Format::Text ? "---|" : "--:|";
        }
        text += line == 0 ? '\n' + rule + '\n' : "\n";
    });
    return table.rowCount() > rowLimit ? text + fmt::format("\n… and {} more\n", table.rowCount() - rowLimit) : text;
}

std::string tableAsHtml(const Table& table, std::size_t rowLimit, const CellDecorator& decorate) {
    std::string text = "<table>\n";
    forEachShownLine(table, rowLimit, [&](const std::vector<ShownCell>& cells, std::size_t line) {
        text += "<tr>";
        for (const auto& [cell, heading] : cells) {
            constexpr std::size_t kLongestCell = 160, kSurelyWhole = 20;
            const std::string markup = inertInHtml(elided(cell, kLongestCell));
            const std::string hover = line == 0 ? heading->help : characterCount(cell) > kSurelyWhole ? cell : "";
            text += fmt::format("<{0}{1}{2}>{3}</{0}>", line == 0 ? "th" : "td",
                                heading->format == Format::Text ? "" : " class=\"number\"",
                                hover.empty() ? "" : " title=\"" + inertInHtml(hover) + '"',
                                decorate && line > 0 ? decorate(line - 1, *heading, markup) : markup);
        }
        text += "</tr>\n";
    });
    text += "</table>\n";
    return table.rowCount() > rowLimit
               ? text + fmt::format("<p class=\"muted\">… and {} more</p>\n", table.rowCount() - rowLimit)
               : text;
}

std::string inertInSpreadsheet(std::string text) {
    if (!trimmed(text).empty() && contains("=+-@", trimmed(text).substr(0, 1))) text.insert(0, 1, '\'');
    return text;
}

std::string tableAsCsv(const Table& table) {
    std::string text;
    for (std::size_t line = 0; line <= table.rowCount(); ++line) {
        std::vector<std::string> fields;
        for (std::size_t column = 0; column < table.headings().size(); ++column) {
            const Heading& heading = table.headings()[column];
            if (heading.key.empty()) continue;
            fields.push_back(csvField(line == 0 ? Cell(heading.key) : table.cell(line - 1, column), heading.format));
        }
        text += joined(fields, ",") + '\n';
    }
    return text;
}

} // namespace ks
