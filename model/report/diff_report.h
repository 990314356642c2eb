#pragma once

#include "model/analysis/diff/trace_diff.h"
#include "model/report/report.h"

namespace ks {

std::vector<Column<PieceChange>> pieceColumns();

Report diffReport(const std::shared_ptr<const TraceDiff>& diff);

} // namespace ks
