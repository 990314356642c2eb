#pragma once

#include "tests/support/fixtures.h"

#include <protozero/pbf_writer.hpp>
#include <sqlite3.h>

namespace ks::testing {

inline Path databaseOf(const Path& name, const std::string& statements) {
    sqlite3* database = nullptr;
    sqlite3_open(scratchPath(name).c_str(), &database);
    const int status = sqlite3_exec(database, statements.c_str(), nullptr, nullptr, nullptr);
    sqlite3_close(database);
    if (status != SQLITE_OK) throw Error("{}", sqlite3_errstr(status));
    return scratchPath(name);
}

/// A kernel of 25 ns, and a row with no start.
constexpr const char* kOneKernel = "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, end); INSERT INTO "
                                   "CUPTI_ACTIVITY_KIND_KERNEL VALUES (10, 35), (NULL, 3);";

// Fields of a protobuf message.

inline std::string number(std::uint32_t tag, std::uint64_t value) {
    std::string bytes;
    protozero::pbf_writer(bytes).add_uint64(tag, value);
    return bytes;
}

inline std::string nested(std::uint32_t tag, const std::string& value) {
    std::string bytes;
    protozero::pbf_writer(bytes).add_string(tag, value);
    return bytes;
}

} // namespace ks::testing
