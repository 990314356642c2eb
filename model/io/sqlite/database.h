#pragma once

#include "model/io/input.h"
#include "model/trace/assembly/trace_builder.h"

#include <functional>
#include <unordered_map>

struct sqlite3;
struct sqlite3_stmt;

namespace ks {

/// An SQLite file from anywhere. Nothing is written to it or beside it, and it cannot make a query run on for ever.
class Database {
public:
    class Row {
    public:
        explicit Row(sqlite3_stmt* statement) : m_statement(statement) {}
        /// Nothing for NULL, as a missing column is, and for text.
        std::optional<std::int64_t> operator[](int column) const;
        std::int64_t integer(int column, std::int64_t otherwise = 0) const {
            return (*this)[column].value_or(otherwise);
        }
        double real(int column) const;
        std::string text(int column) const;

    private:
        sqlite3_stmt* m_statement;
    };
    using Strings = std::unordered_map<std::int64_t, std::string>;

    /// `input` must outlive it. Throws Error.
    Database(Input& input, const Progress& progress);
    Database(const Database&) = delete;
    Database& operator=(const Database&) = delete;

    bool isCutShort() const { return m_isCutShort; }
    bool has(const std::string& table) { return !columnsOf(table).empty(); }
    /// Its rows count toward the progress when they are read.
    std::size_t expect(const std::string& table);
    /// A missing table has no rows, and a damaged one those before the damage.
    void forEachRow(const std::string& table, std::initializer_list<std::string_view> columns,
                    const std::function<void(const Row&)>& visit);
    /// What a reader is about to keep beside the trace. Throws Error past the limit.
    void keep(std::size_t bytes);
    /// The name of an event. One that is missing is counted for a note, since kinds of work are told by their names.
    std::string_view nameIn(const Strings& strings, std::int64_t id);
    /// Adds the notes on what could not be read. Throws Error if that is all of it.
    void conclude(TraceBuilder& builder, std::string_view whatIsMissing) const;

private:
    using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;
    Statement prepare(const std::string& query);
    bool step(const Statement& statement, const std::string& table);
    std::vector<std::string> columnsOf(const std::string& table);

    const Progress& m_progress;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> m_connection;
    std::int64_t m_budget = 0; ///< Of SQLite's instructions, in thousands.
    std::size_t m_expectedRows = 0, m_readRows = 0, m_keptBytes = 0, m_unnamedEvents = 0;
    std::vector<std::string> m_damagedTables;
    bool m_isCutShort = false, m_hasLog = false;
};

inline std::string_view textOf(const Database::Strings& strings, std::int64_t id) {
    const auto found = strings.find(id);
    return found != strings.end() ? std::string_view(found->second) : "(unnamed)";
}

} // namespace ks
