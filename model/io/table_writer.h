#pragma once

#include "model/core/table.h"

#include <cstdint>

namespace ks {

/// Aligned columns for a terminal. `decorate` may wrap a padded cell in colour codes.
using CellDecorator = std::function<std::string(std::size_t row, const Heading&, std::string padded)>;
std::string tableAsText(const Table& table, std::size_t rowLimit = SIZE_MAX, const CellDecorator& decorate = {});

/// RFC 4180, with exact numbers and times in microseconds. Text that a spreadsheet would run gets a leading apostrophe.
std::string tableAsCsv(const Table& table);

std::string inertInSpreadsheet(std::string text);

} // namespace ks
