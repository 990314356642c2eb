#include "model/core/table.h"

#include "model/core/text/json.h"
#include "model/core/text/units.h"

#include <fmt/core.h>

#include <cmath>

namespace ks {

std::string Cell::shown(Format format) const {
    if (text() != nullptr) return *text();
    if (number() == nullptr) return "–";
    const double value = *number();
    switch (format) {
    case Format::Count: return formatCount(std::llround(value));
    case Format::Time: return formatTime(value);
    case Format::Percent: return formatPercent(value);
    case Format::Bytes: return formatBytes(value);
    case Format::Ratio: return fmt::format("{:.2f}×", value);
    case Format::Text: return fmt::format("{}", value);
    case Format::Number: break;
    }
    return formatNumber(value);
}

Cell Cell::whole(std::optional<double> number) {
    Cell cell(number);
    cell.m_isWhole = true;
    return cell;
}

Cell Cell::structure(Json json) {
    Cell cell;
    cell.m_value = std::make_shared<const Json>(std::move(json));
    return cell;
}

Json Cell::asJson(Format format) const {
    if (const auto* json = std::get_if<std::shared_ptr<const Json>>(&m_value)) return **json;
    if (number() == nullptr) return text() != nullptr ? Json(*text()) : Json();
    if (m_isFlag) return *number() != 0;
    if (format == Format::Time) return std::round(*number()) / 1e3;
    return m_isWhole && std::abs(*number()) < 9e18 ? Json(static_cast<std::int64_t>(*number())) : Json(*number());
}

bool Table::isBlank(std::size_t column) const {
    for (std::size_t row = 0; row < m_rowCount; ++row) {
        const Cell value = cell(row, column);
        const bool isNoTime =
            headings()[column].format == Format::Time && value.number() != nullptr && *value.number() == 0;
        if (value.known() && !isNoTime && (value.text() == nullptr || !value.text()->empty())) return false;
    }
    return m_rowCount > 0;
}

Table Table::withRows(std::vector<std::size_t> rows) const {
    Table chosen = *this;
    chosen.m_rowCount = rows.size();
    const auto order = std::make_shared<const std::vector<std::size_t>>(std::move(rows));
    const auto reorder = [&](auto& read) {
        read = [read, order](std::size_t row, std::size_t column) { return read((*order)[row], column); };
    };
    reorder(chosen.m_cell);
    reorder(chosen.m_style);
    reorder(chosen.m_hover);
    return chosen;
}

Table Table::withFirstColumn(Heading heading, std::function<Cell(std::size_t)> value) const {
    Table wider = *this;
    wider.m_headings.insert(wider.m_headings.begin(), std::move(heading));
    const auto shift = [](auto& read, auto first) {
        read = [read, first = std::move(first)](std::size_t row, std::size_t column) {
            return column == 0 ? first(row) : read(row, column - 1);
        };
    };
    shift(wider.m_cell, std::move(value));
    shift(wider.m_style, [](std::size_t) { return CellStyle(); });
    shift(wider.m_hover, [](std::size_t) { return std::string(); });
    return wider;
}

} // namespace ks
