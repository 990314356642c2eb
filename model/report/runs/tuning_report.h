#pragma once

#include "model/analysis/optimize/tuning_result.h"
#include "model/report/report.h"

namespace ks {

std::string verdictOf(const TuningResult& result);
/// A row for each of its cases.
Table caseGainTable(const std::shared_ptr<const TuningResult>& result);
/// What is known of the config in use and of the winner, side by side.
Table caseFactTable(const CaseGain& gain);

Report tuningReport(const std::shared_ptr<const TuningResult>& result);

} // namespace ks
