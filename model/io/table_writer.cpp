#include "model/io/table_writer.h"

#include "model/core/text.h"

#include <fmt/core.h>

namespace ks {
namespace {

constexpr std::size_t kWidestText = 64;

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
            cells.push_back(elided(printable(table.cell(row, column).shown(heading.format)), kWidestText));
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
