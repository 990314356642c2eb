#pragma once

#include "model/query/field_index.h"

#include <map>

struct sqlite3;

namespace ks {

/// Shows a catalogue's tables to SQLite, to be read where they lie.
class VirtualTables {
public:
    /// It must outlive the connection. Throws Error.
    void addTo(sqlite3* connection, const Catalogue& catalogue);

    std::size_t sizeOf(const Relation& relation) const { return relation.prepare(progress); }
    /// Made when it is first needed.
    const FieldIndex& indexOf(const Relation& relation, const SqlField& field);

    Progress progress; ///< Of the query that is running.
    /// What a table or a function threw, which cannot pass through SQLite.
    std::exception_ptr failure;

private:
    struct Source {
        VirtualTables* tables;
        const Relation* relation;
    };
    friend struct TableHandle;

    std::vector<Source> m_sources;
    std::map<const SqlField*, FieldIndex> m_indexes;
};

/// `CREATE TABLE name (...)`, with each column's help as a comment.
std::string declarationOf(const Relation& relation);

} // namespace ks
