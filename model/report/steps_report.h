#pragma once

#include "model/analysis/steps/step_breakdown.h"
#include "model/report/report.h"

namespace ks {

/// How the steps were found, and how long start-up took.
std::string describeLoop(const Interpretation& meaning);
/// Time to first token and the like; none unless the program infers. Their keys begin with "inference.".
std::vector<std::pair<Heading, Cell>> inferenceFigures(const Interpretation& meaning);

/// The phases, for a report that says more.
Report phasesReport(const Interpretation& meaning, const StepBreakdown& breakdown);
Report stepsReport(const Interpretation& meaning, const Filter& filter);

} // namespace ks
