#pragma once

#include "model/core/table.h"

#include <cstdint>

namespace ks {

/// Aligned columns for a terminal. `decorate` may wrap a padded cell in colour codes.
using CellDecorator = std::function<std::string(std::size_t row, const Heading&, std::string padded)>;
std::string tableAsText(const Table& table, std::size_t rowLimit = SIZE_MAX, const CellDecorator& decorate = {});

/// RFC 4180, with exact numbers and times in microseconds. Text that a spreadsheet would run gets a leading apostrophe.
std::string tableAsCsv(const Table& table);

/// As people see it, for a pull request.
std::string tableAsMarkdown(const Table& table, std::size_t rowLimit = SIZE_MAX);
/// `decorate` may wrap a cell's markup in more.
std::string tableAsHtml(const Table& table, std::size_t rowLimit = SIZE_MAX, const CellDecorator& decorate = {});

// Text from a file, so that it stays text.
std::string inertInMarkdown(std::string_view text);
std::string inertInHtml(std::string_view text);
std::string inertInSpreadsheet(std::string text);

} // namespace ks
