#pragma once

#include "profiler/engine/device/binaries.h"
#include "profiler/engine/device/buffers.h"
#include "profiler/engine/device/verification.h"

namespace ks {

/// Compares outputs where they lie, by compareElements()'s rule, and brings back only the first element that differs.
class DeviceComparison {
public:
    /// Throws Error where the back end has no compiler.
    DeviceComparison(Backend& backend, Binaries& binaries);

    /// `expected` holds as many bytes as `actual`.
    std::optional<Mismatch> compare(DataType type, Region actual, Address expected, Tolerance tolerance);

private:
    Backend& m_backend;
    const Function& m_function;
    DeviceAllocation m_task;
};

} // namespace ks
