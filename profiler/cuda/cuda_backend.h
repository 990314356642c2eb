#pragma once

#include "model/core/system/files.h"
#include "profiler/engine/device/backend.h"

#include <memory>

namespace ks {

/// Throws a DeviceError that says in one sentence why there is none.
std::vector<DeviceInfo> listCudaDevices();

/// The file of each that would be used. They throw DeviceError.
Path locateCupti();
Path locateNvrtc();

/// Compiles with NVRTC, launches with the driver API, and times with CUPTI or else with events.
/// All are loaded at run time. Throws DeviceError.
std::unique_ptr<Backend> openCudaBackend(int device, bool useEventTimer, bool samplesStalls = false);

/// A cubin for `architecture`, such as "sm_90". Needs no GPU. Throws Rejection, or DeviceError without NVRTC.
std::string compileCuda(const CompileJob& job, const std::string& architecture);

} // namespace ks
