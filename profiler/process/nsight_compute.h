#pragma once

#include "profiler/engine/engine.h"

namespace ks {

/// Throws DeviceError.
Path findNcu();
/// Throws a DeviceError for the first error in the file that `ncu --log-file` wrote.
void throwIfLogHasError(const Path& logFile);

/// Runs each candidate once in a second engine, which `ncu` starts. Throws a DeviceError that says what is missing.
CounterReport runUnderNsightCompute(OpenRequest request, const WorkloadFiles& workload,
                                    const std::vector<Candidate>& candidates);

} // namespace ks
