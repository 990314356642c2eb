#pragma once

#include "model/core/progress.h"

#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace ks {

/// NULL, a number, text that lasts as long as its table, or text of its own.
using SqlValue = std::variant<std::monostate, std::int64_t, double, std::string_view, std::string>;

enum class SqlType : std::uint8_t { Integer, Real, Text };
constexpr const char* kSqlTypes[] = {"INTEGER", "REAL", "TEXT"};
inline const char* nameOf(SqlType type) { return kSqlTypes[static_cast<std::size_t>(type)]; }

/// Nothing unless it is text.
std::optional<std::string_view> textIn(const SqlValue& value);

/// One column of a table. Its values are read where they lie, and never copied into a database.
struct SqlField {
    std::string name;
    SqlType type = SqlType::Integer;
    std::string help; ///< A sentence, with the unit.
    std::function<SqlValue(std::size_t row)> read;

    enum class Index : std::uint8_t { None, Sorted, OnDemand };
    Index index = Index::None;
    /// For one with few values: a number under `keyCount`, which rows share only if they have one value.
    std::function<std::uint32_t(std::size_t row)> keyOf;
    std::size_t keyCount = 0;
    std::string referent; ///< The table whose ids it holds.

    // With any of the first three, a filter on it does not scan, and grouping by it does not sort.
    /// It holds whole numbers that rise with the rows.
    SqlField sorted() &&;
    /// It holds whole numbers.
    SqlField indexed() &&;
    SqlField keyedBy(std::size_t count, std::function<std::uint32_t(std::size_t row)> key) &&;
    SqlField idOf(std::string table) &&;
};

/// One table, as SQL sees it.
struct Relation {
    std::string name;
    std::string help;
    /// Returns the number of rows. It is called before any is read, and may make them the first time.
    std::function<std::size_t(const Progress&)> prepare;
    std::vector<SqlField> fields;
    std::int64_t idCount = 0; ///< Its ids are below this.

    const SqlField* find(std::string_view field) const;
};

/// All that can be asked about one file.
struct Catalogue {
    std::vector<Relation> relations;
    std::shared_ptr<const void> owner; ///< Of what they read.
};

/// The same tables of several ranks as one. The ids of each follow those of the one before.
Catalogue concatenate(std::vector<Catalogue> parts);

template <class T>
struct SqlTraits {
    static constexpr SqlType kType = std::is_integral_v<T>         ? SqlType::Integer
                                     : std::is_floating_point_v<T> ? SqlType::Real
                                                                   : SqlType::Text;
    /// Empty text and NaN are unknown.
    static SqlValue valueOf(T value) {
        if constexpr (kType == SqlType::Integer)
            return static_cast<std::int64_t>(value);
        else if constexpr (kType == SqlType::Real)
            return std::isnan(value) ? SqlValue() : SqlValue(static_cast<double>(value));
        else if constexpr (std::is_same_v<T, std::string>)
            return value.empty() ? SqlValue() : SqlValue(std::move(value));
        else
            return std::string_view(value).empty() ? SqlValue() : SqlValue(std::string_view(value));
    }
};

template <class T>
struct SqlTraits<std::optional<T>> {
    static constexpr SqlType kType = SqlTraits<T>::kType;
    static SqlValue valueOf(std::optional<T> value) { return value ? SqlTraits<T>::valueOf(*value) : SqlValue(); }
};

/// Its type is that which `read` returns for a row's number.
template <class Read>
SqlField fieldOf(const char* name, const char* help, const Read& read) {
    using Traits = SqlTraits<std::decay_t<std::invoke_result_t<Read, std::size_t>>>;
    return {name, Traits::kType, help, [read](std::size_t row) { return Traits::valueOf(read(row)); }};
}

/// The rows of a table that is worked out only when a query first asks for it.
template <class Row>
class RowsOnDemand {
public:
    /// For Relation::prepare.
    template <class Make>
    auto madeBy(const Make& make) const {
        return [rows = m_rows, make](const Progress& progress) {
            if (!*rows) *rows = make(progress);
            return (*rows)->size();
        };
    }

    template <class Read>
    SqlField field(const char* name, const char* help, const Read& read) const {
        return fieldOf(name, help, [rows = m_rows, read](std::size_t row) { return std::invoke(read, (**rows)[row]); });
    }

    /// For SqlField::keyedBy.
    template <class Read>
    auto key(const Read& read) const {
        return [rows = m_rows, read](std::size_t row) { return static_cast<std::uint32_t>(read((**rows)[row])); };
    }

private:
    std::shared_ptr<std::optional<std::vector<Row>>> m_rows = std::make_shared<std::optional<std::vector<Row>>>();
};

inline std::optional<std::int64_t> rounded(std::optional<double> value) {
    return value && std::isfinite(*value) ? std::optional<std::int64_t>(std::llround(*value)) : std::nullopt;
}

} // namespace ks
