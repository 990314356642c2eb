#pragma once

#include "model/analysis/kernels/kernel_ranking.h"
#include "model/core/table.h"

namespace ks {

/// People and CSV get the columns of benchmarks and of metrics only where some row has one.
std::vector<Column<KernelRow>> kernelColumns(const Interpretation& meaning, const std::vector<KernelRow>& rows);
std::vector<Column<CategoryTotal>> categoryColumns();

} // namespace ks
