#pragma once

#include "model/analysis/kernels/kernel_ranking.h"
#include "model/report/report.h"

namespace ks {

/// The rows, and what their rates are judged against.
Report kernelRowsReport(const Interpretation& meaning, const std::vector<KernelRow>& rows, std::size_t printedLimit);
Report kernelsReport(const Interpretation& meaning, const std::vector<KernelRow>& rows);

} // namespace ks
