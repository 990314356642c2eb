#pragma once

#include "model/analysis/replay/replay.h"

namespace ks {

/// A step is no shorter than its busiest stream, without collectives, nor than the host's own work. Returns why a
/// median step of `stepNs` cannot be that of the scenario, or nothing.
std::string floorViolation(const Trace& trace, const StepGraph& graph, const Scenario& scenario, double stepNs);

} // namespace ks
