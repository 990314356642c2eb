#pragma once

#include "model/query/query_session.h"
#include "model/report/report.h"

namespace ks {

/// Numbers keep the query's own unit.
Table tableOf(const std::shared_ptr<const QueryResult>& result);
Report queryReport(const std::shared_ptr<const QueryResult>& result, Medium medium);
Report schemaReport(const Catalogue& catalogue);

} // namespace ks
