#pragma once

// The columns of each table about a trace, for the window, the terminal and CSV alike.

#include "model/analysis/host/slice_ranking.h"
#include "model/analysis/ranks/ranks.h"
#include "model/core/table.h"

namespace ks {

/// Captions and values: wall time, GPU time, how busy, launches and steps.
std::vector<std::pair<std::string, std::string>> headlineFigures(const Trace& trace, const Summary& summary);

/// With the columns of benchmarks only where some row has one.
std::vector<Column<KernelRow>> kernelColumns(const std::vector<KernelRow>& rows);
const std::vector<Column<StepSplit>>& splitColumns();
const std::vector<Column<IdleOwner>>& idleOwnerColumns();
const std::vector<Column<IdleGap>>& idleGapColumns();
const std::vector<Column<RankSummary>>& rankColumns();
const std::vector<Column<CollectiveRow>>& collectiveColumns();
const std::vector<Column<CategoryTotal>>& categoryColumns();
const std::vector<Column<StepTotal>>& stepColumns();
const std::vector<Column<SliceRow>>& sliceColumns();

} // namespace ks
