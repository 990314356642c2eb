#pragma once

#include "model/analysis/steps/step_breakdown.h"
#include "model/analysis/summary.h"
#include "model/core/table.h"

namespace ks {

std::vector<Column<StepTotal>> stepColumns();
/// The parts of a step, wherever one is shown.
std::vector<Column<TimeSplit>> timeSplitColumns();
std::vector<Column<StepSplit>> splitColumns(const Interpretation& meaning);
std::vector<Column<IdleOwner>> idleOwnerColumns();
std::vector<Column<IdleGap>> idleGapColumns();

} // namespace ks
