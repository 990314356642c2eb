#pragma once

#include "model/analysis/findings/situation.h"

namespace ks {

/// What limits the loop; and after that, what takes much of its time but does not decide that.
std::string headlineOf(const Situation& situation);
/// What the profiler may have done to that, or why the step's time that the user gave was not used.
std::string caveatOf(const Situation& situation);

} // namespace ks
