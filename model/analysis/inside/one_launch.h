#pragma once

#include "model/interpretation/interpretation.h"

namespace ks {

/// One launch of a program, as Nsight Compute picks it out.
struct OneLaunch {
    std::string function;    ///< Without its namespace, its template's arguments and its parameters.
    std::size_t skipped = 0; ///< The launches of functions of that name that come before it.

    /// The options that have `ncu` measure just that launch, with all that a cause needs.
    std::vector<std::string> ncuOptions() const;
};

/// Of the kernel with this name: the longest launch in the first step that has one and does not warm up.
OneLaunch steadyLaunchOf(const Interpretation& meaning, StringId name);

} // namespace ks
