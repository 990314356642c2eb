#pragma once

#include "profiler/engine/device/backend.h"

#include <memory>

namespace ks {

DeviceInfo describeCpu();

/// Compiles C++ kernels with the system's compiler, and runs each as one call on the calling thread.
/// Throws DeviceError if there is no compiler.
std::unique_ptr<Backend> openCpuBackend();

} // namespace ks
