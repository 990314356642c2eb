#pragma once

#include "model/analysis/kernels/kernel_ranking.h"
#include "model/core/table.h"

namespace ks {

/// What people see in the place of a sum of bytes.
inline std::string titlePerLaunch(const Metric& metric) { return metric.title + std::string(" per launch"); }

/// People and CSV get the columns of benchmarks and of metrics only where some row has one.
std::vector<Column<KernelRow>> kernelColumns(const Interpretation& meaning, const std::vector<KernelRow>& rows);
std::vector<Column<CategoryTotal>> categoryColumns();

} // namespace ks
