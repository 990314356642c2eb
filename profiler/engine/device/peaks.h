#pragma once

#include "profiler/engine/device/binaries.h"

namespace ks {

/// What the device reaches: a large copy within its memory, and on request its FLOP rate.
Peaks measureDevicePeaks(Backend& backend, Binaries& binaries, bool withFlops);

} // namespace ks
