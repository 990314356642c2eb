#pragma once

#include "model/io/sqlite/database.h"

namespace ks {

// Each reads one profiler's tables.
TraceBuilder readNsightDatabase(Database& database);
TraceBuilder readRocpd(Database& database);
TraceBuilder readRpd(Database& database);

} // namespace ks
