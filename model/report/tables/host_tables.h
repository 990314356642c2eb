#pragma once

#include "model/analysis/host/operator_tree.h"
#include "model/analysis/host/slice_ranking.h"
#include "model/core/table.h"

namespace ks {

std::vector<Column<SliceRow>> sliceColumns();

/// Depth first, without the root and the nodes that have less than `leastPercent` of the GPU time.
Table operatorTable(const std::shared_ptr<const OperatorTree>& tree, double leastPercent = 0);

} // namespace ks
