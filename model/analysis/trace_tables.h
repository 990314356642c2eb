#pragma once

// The columns of each table about a trace, for the window, the terminal and CSV alike.

#include "model/analysis/kernel_ranking.h"
#include "model/analysis/slice_ranking.h"
#include "model/core/table.h"

namespace ks {

const std::vector<Column<KernelRow>>& kernelColumns();
const std::vector<Column<CategoryTotal>>& categoryColumns();
const std::vector<Column<StepTotal>>& stepColumns();
const std::vector<Column<SliceRow>>& sliceColumns();

} // namespace ks
