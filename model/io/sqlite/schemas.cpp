#include "model/io/sqlite/schemas.h"

#include "model/io/file_format.h"

namespace ks {
namespace {

TraceBuilder readDatabase(Input& input, const Progress& progress) {
    Database database(input, progress);
    if (database.has("rocpd_kernel_dispatch") || database.has("rocpd_region")) return readRocpd(database);
    if (database.has("rocpd_op") || database.has("rocpd_api")) return readRpd(database);
    for (const char* table :
         {"StringIds", "CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_RUNTIME", "NVTX_EVENTS"}) {
        if (database.has(table)) return readNsightDatabase(database);
    }
    if (database.isCutShort()) throw Error("this SQLite database is cut short, and none of its tables can be read");
    throw Error("this SQLite database has none of the tables of Nsight Systems, rocpd or rpd");
}

} // namespace

extern constexpr FileFormat kProfilerDatabase{
    "an SQLite database of Nsight Systems, rocpd or rpd", "*.sqlite *.db *.rpd",
    [](Input& input) { return fitIf(input.head().starts_with("SQLite format 3")); }, readDatabase};

} // namespace ks
