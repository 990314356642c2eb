#pragma once

#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace ks {

/// How a number is shown. Time cells hold nanoseconds.
enum class Format { Text, Count, Number, Time, Percent, Bytes, Ratio };

/// Unknown, a number or text; or, for JSON alone, a flag or any structure.
class Cell {
public:
    Cell() = default;
    Cell(std::string text) : m_value(std::move(text)) {}
    Cell(std::string_view text) : m_value(std::string(text)) {}
    Cell(const char* text) : m_value(std::string(text)) {}
    template <class Number>
        requires std::is_arithmetic_v<Number>
    Cell(Number number)
        : m_value(static_cast<double>(number)), m_isWhole(std::is_integral_v<Number>),
          m_isFlag(std::is_same_v<Number, bool>) {}
    template <class T>
    Cell(const std::optional<T>& value) : Cell(value ? Cell(*value) : Cell()) {}

    /// JSON then has no fraction.
    static Cell whole(std::optional<double> number);
    static Cell textOrUnknown(std::string_view text) { return text.empty() ? Cell() : Cell(text); }
    static Cell structure(nlohmann::ordered_json json);

    const double* number() const { return std::get_if<double>(&m_value); }
    const std::string* text() const { return std::get_if<std::string>(&m_value); }
    bool known() const { return m_value.index() != 0; }
    bool operator<(const Cell& other) const { return m_value < other.m_value; }

    /// For people: rounded, with its unit; a dash when unknown.
    std::string shown(Format format) const;
    /// For programs. A time is in microseconds, exact to the nanosecond.
    nlohmann::ordered_json asJson(Format format) const;

private:
    std::variant<std::monostate, double, std::string, std::shared_ptr<const nlohmann::ordered_json>> m_value;
    bool m_isWhole = false, m_isFlag = false;
};

struct Heading {
    enum class Data : std::uint8_t { CsvAndJson, OnlyCsv, OnlyJson };

    std::string title; ///< Empty for a column that only programs get.
    /// Its name in CSV and JSON, where a dot goes down into an object; empty for a column that only people see.
    std::string key;
    Format format = Format::Text;
    std::string help;
    Data data = Data::CsvAndJson; ///< Which of the two has it.
    bool isSigned = false;        ///< A change: people see a plus sign before a rise.

    std::string show(const Cell& cell) const {
        return (isSigned && cell.number() != nullptr && *cell.number() > 0 ? "+" : "") + cell.shown(format);
    }
};

inline Heading inJson(std::string key, Format format = Format::Text) {
    return {"", std::move(key), format, "", Heading::Data::OnlyJson};
}

/// How near something comes to the limit that binds it.
enum class Grade : std::uint8_t { NotBinding, Good, Warning, Bad };

/// Each medium shows as much of this as it can.
struct CellStyle {
    std::optional<std::uint32_t> swatchRgb; ///< A small square before the text.
    std::optional<double> barFraction;
    std::optional<std::uint32_t> barRgb;
    std::optional<Grade> grade; ///< Colours the text, and makes a meter of the bar.
    bool strong = false, muted = false, trouble = false, isCode = false, isEstimate = false, isLowerBound = false;
};

template <class Row>
struct Column {
    Heading heading;
    std::function<Cell(const Row&)> value;
    std::function<CellStyle(const Row&)> style;
    std::function<std::string(const Row&)> hover;
};

/// The same columns, for rows from which `part` takes what they read.
template <class Row, class Part, class Take>
std::vector<Column<Row>> columnsOfPart(const std::vector<Column<Part>>& columns, Take part,
                                       const std::string& keyPrefix = {}) {
    std::vector<Column<Row>> adapted;
    for (const Column<Part>& column : columns) {
        adapted.push_back(
            {column.heading, [value = column.value, part](const Row& row) { return value(std::invoke(part, row)); }});
        if (!column.heading.key.empty()) adapted.back().heading.key.insert(0, keyPrefix);
    }
    return adapted;
}

template <class Row>
std::vector<Column<Row>> operator+(std::vector<Column<Row>> first, const std::vector<Column<Row>>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

/// Rows seen through a list of columns. The window and every renderer read this. Immutable and cheap to copy.
class Table {
public:
    Table() = default;

    template <class Row>
    Table(std::shared_ptr<const std::vector<Row>> rows, const std::vector<Column<Row>>& columns)
        : m_rowCount(rows->size()) {
        for (const Column<Row>& column : columns) m_headings.push_back(column.heading);
        const auto shared = std::make_shared<const std::vector<Column<Row>>>(columns);
        const auto reading = [&](auto member) {
            return [rows, shared, member](std::size_t row, std::size_t column) {
                const auto& read = (*shared)[column].*member;
                return read ? read((*rows)[row]) : decltype(read((*rows)[row]))();
            };
        };
        m_cell = reading(&Column<Row>::value);
        m_style = reading(&Column<Row>::style);
        m_hover = reading(&Column<Row>::hover);
    }

    template <class Row>
    Table(std::vector<Row> rows, const std::vector<Column<Row>>& columns)
        : Table(std::make_shared<const std::vector<Row>>(std::move(rows)), columns) {}

    const std::vector<Heading>& headings() const { return m_headings; }
    std::size_t rowCount() const { return m_rowCount; }
    Cell cell(std::size_t row, std::size_t column) const { return m_cell(row, column); }
    CellStyle style(std::size_t row, std::size_t column) const { return m_style(row, column); }
    std::string hover(std::size_t row, std::size_t column) const { return m_hover(row, column); }

    /// Whether it has rows, and none of them has anything in this column. A time of zero is nothing.
    bool isBlank(std::size_t column) const;

    Table firstRows(std::size_t count) const {
        Table shorter = *this;
        shorter.m_rowCount = std::min(m_rowCount, count);
        return shorter;
    }

    /// Just these rows, in this order.
    Table withRows(std::vector<std::size_t> rows) const;
    Table withFirstColumn(Heading heading, std::function<Cell(std::size_t row)> value) const;

private:
    std::vector<Heading> m_headings;
    std::size_t m_rowCount = 0;
    std::function<Cell(std::size_t, std::size_t)> m_cell;
    std::function<CellStyle(std::size_t, std::size_t)> m_style;
    std::function<std::string(std::size_t, std::size_t)> m_hover;
};

/// A member of a shared result, kept alive by it.
template <class Owner, class Member>
std::shared_ptr<const Member> sharedMember(const std::shared_ptr<const Owner>& owner, Member Owner::* member) {
    return {owner, &((*owner).*member)};
}

} // namespace ks
