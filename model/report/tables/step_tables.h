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
std::vector<Column<IdleGap>> idleGapColumns(const Interpretation& meaning);

std::vector<Column<Step>> periodColumns(const Interpretation& meaning);
std::vector<Column<PhaseSummary>> phaseColumns();
/// "Prefill".
const char* labelOf(Phase phase);
const char* labelOf(Limit limit);

std::vector<Column<InterruptionGroup>> interruptionColumns(const Interpretation& meaning);
std::vector<Column<StepChoice>> stepChoiceColumns(const Interpretation& meaning);

} // namespace ks
