#pragma once

#include "model/query/virtual_tables.h"

namespace ks {

struct SqlFunction {
    const char* usage;
    const char* help;
};
constexpr SqlFunction kSqlFunctions[] = {
    {"percentile(value, percent)", "Of a group, from 0 to 100, interpolated between ranks as NumPy does."},
    {"median(value)", "The 50th percentile of a group."},
    {"union_length(start_ns, duration_ns)", "The time that a group's intervals cover, with overlaps counted once."},
    {"is_within(slice, ancestor)", "Whether a slice is that other one or lies under it. Both are ids of slices."}};

/// What is_within() climbs. It must outlive the connection.
struct Ancestry {
    VirtualTables& tables;
    const Relation* slices = nullptr;
};

/// Throws Error.
void addFunctions(sqlite3* connection, Ancestry& ancestry);

} // namespace ks
