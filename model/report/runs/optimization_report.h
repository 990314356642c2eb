#pragma once

#include "model/analysis/optimize/optimization.h"
#include "model/report/report.h"

namespace ks {

/// Only what changes: "XBLOCK 128 → 512".
std::string describeChange(const std::string& kernel, const Params& own, const Params& winner);
/// The step before and after, in a sentence.
std::string verdictOf(const Optimization& result);
/// A kernel's name is cut to `longestName`.
std::vector<Column<KernelGain>> gainColumns(std::size_t longestName = SIZE_MAX);
/// What was searched and what was not, and how to use the winners.
std::vector<std::string> detailsOf(const Optimization& result);

Report optimizationReport(const Optimization& result);

} // namespace ks
