#pragma once

#include "model/interpretation/steps/levels.h"
#include "model/interpretation/steps/step_choices.h"

namespace ks {

/// The tests that need no other level: what it covers, and what marks its passes.
std::vector<LoopTest> testAlone(const Trace& trace, const LaunchSequence& launches, const Level& level);

/// For each level, those and the tests against the levels round it, inside it, before it and after it.
std::vector<std::vector<LoopTest>> testLevels(const Trace& trace, const LaunchSequence& launches,
                                              const std::vector<Level>& levels);

} // namespace ks
