#pragma once

#include "model/interpretation/dependencies.h"

namespace ks {

/// The waits that no call shows, by call. `dependencies` must have its calls and their work.
Flat<Spin> findSpins(const Trace& trace, const Dependencies& dependencies, const Progress& progress);

} // namespace ks
