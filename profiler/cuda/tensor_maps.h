#pragma once

#include "profiler/cuda/driver.h"
#include "profiler/engine/device/backend.h"

namespace ks {

/// As Triton encodes one. Throws Rejection.
TensorMap encodeTensorMap(const Driver& driver, const TensorMapRequest& request);

} // namespace ks
