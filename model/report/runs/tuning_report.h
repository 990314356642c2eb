#pragma once

#include "model/analysis/optimize/tuning_result.h"
#include "model/report/report.h"

namespace ks {

std::string verdictOf(const TuningResult& result);
/// A row for each of its cases. A kernel's name is cut to `longestName`.
Table caseGainTable(const std::shared_ptr<const TuningResult>& result, std::size_t longestName = SIZE_MAX);

Report tuningReport(const std::shared_ptr<const TuningResult>& result);

} // namespace ks
