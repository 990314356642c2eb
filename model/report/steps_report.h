#pragma once

#include "model/analysis/steps/step_breakdown.h"
#include "model/report/report.h"

namespace ks {

/// How long the loop and its steps take, and what lies outside it. Empty where there is no loop.
std::string describeAccount(const Interpretation& meaning);
/// The same for JSON. `loop` is the part of it that is in view.
std::vector<std::pair<Heading, Cell>> accountFigures(const Account& account, const TimeSplit& loop, bool hasTimeline);
/// Time to first token and the like; none unless the program infers. Their keys begin with "inference.".
std::vector<std::pair<Heading, Cell>> inferenceFigures(const Interpretation& meaning);

/// The phases, for a report that says more.
Report phasesReport(const Interpretation& meaning, const StepBreakdown& breakdown);
Report stepsReport(const Interpretation& meaning, const Filter& filter);

} // namespace ks
