#pragma once

#include "profiler/engine/device/device_comparison.h"

namespace ks {

struct ExpectedOutput {
    Buffer* buffer = nullptr;
    std::string bytes;
    Tolerance tolerance;
    std::shared_ptr<DeviceAllocation> onDevice; ///< In place of `bytes`, once moved there.
};
using ExpectedOutputs = std::vector<ExpectedOutput>;

/// Straight onto `device`, if one is given and has room. Throws Error for a file that is not its buffer's size.
ExpectedOutputs readRecordedOutputs(const Workload& workload, const RecordedOutputs& recorded, const BufferSet& buffers,
                                    Backend* device = nullptr);

/// Those that the device has no room for stay on the host.
void moveToDevice(ExpectedOutputs& expected, Backend& backend);

/// A sentence for each buffer that differs; of `only` alone, if it is given. `scratch` saves allocating.
/// `comparison` is for those that are on the device.
std::vector<std::string> compareOutputs(const ExpectedOutputs& expected, std::string& scratch,
                                        const Buffer* only = nullptr, DeviceComparison* comparison = nullptr);

} // namespace ks
