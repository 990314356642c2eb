#pragma once

#include "model/analysis/host/operator_tree.h"
#include "model/analysis/host/slice_ranking.h"
#include "model/report/report.h"

namespace ks {

/// The rows' names are the trace's, which must outlive the report.
Report slicesReport(const Trace& trace, std::vector<SliceRow> slices);
/// Without the nodes that have less than `leastPercent` of the GPU time.
Report operatorsReport(OperatorTree tree, double leastPercent);

} // namespace ks
