#pragma once

#include "model/analysis/host/idle_causes.h"

namespace ks {

struct IdleStretch {
    TimeRange range;
    IdlePiece largest;
    GpuIndex next = kNoWork;
    std::uint16_t device = 0;
};

/// Every time within the wall time at which a working device does nothing. None where the trace has no timeline.
std::vector<IdleStretch> listIdleStretches(const Interpretation& meaning, const Progress& progress = {});

} // namespace ks
