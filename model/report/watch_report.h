#pragma once

#include "model/report/report.h"
#include "model/trace/watch_history.h"

namespace ks {

/// "5,012 steps, typically of 12.0 ms. The program exited with code 0."
std::string describeWatch(const WatchHistory& history);
std::vector<Column<WatchEvent>> watchEventColumns();
Report watchReport(const WatchHistory& history);

} // namespace ks
