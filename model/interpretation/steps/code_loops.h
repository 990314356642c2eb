#pragma once

#include "model/interpretation/steps/launch_sequence.h"

namespace ks {

/// Lines of one function through which the launches' stacks go again and again.
struct CodeLoop {
    std::vector<Pass> passes;
    std::string place; ///< "lines 11 to 16 of train.py".
};

/// The loops round the code that launches most, the outermost first. Those inside an nn.Module are left out. It is
/// empty for a trace whose calls have no recorded stacks.
std::vector<CodeLoop> findCodeLoops(const Trace& trace, const LaunchSequence& launches, const Progress& progress);

} // namespace ks
