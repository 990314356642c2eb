#pragma once

#include "profiler/engine/device/backend.h"

namespace ks {

/// Removes the regions from every level of the CPU's cache.
void evictFromCpuCaches(std::span<const Region> regions);

} // namespace ks
