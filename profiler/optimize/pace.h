#pragma once

#include "model/interpretation/interpretation.h"

#include <set>

namespace ks {

/// How a program's own Python can tell its steps apart: by counting the launches of Triton kernels.
struct Pace {
    std::map<std::string, std::size_t> launches; ///< In a usual step, by name.
    /// The kernel that comes least often, and then first, of those that nearly all steps launch alike; or empty.
    std::string anchor;
    bool isReplayed = false; ///< Some of them run in a CUDA graph.
    double stepSeconds = 0;

    std::size_t anchorLaunches() const { return anchor.empty() ? 1 : launches.at(anchor); }
};

/// `meaning` is of one process, and `kernels` are the names of Triton's.
Pace paceOf(const Interpretation& meaning, const std::set<std::string>& kernels);

} // namespace ks
