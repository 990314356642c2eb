#pragma once

#include "profiler/engine/device/buffers.h"

namespace ks {

struct ExpectedOutput {
    Buffer* buffer = nullptr;
    std::string bytes;
    Tolerance tolerance;
};
using ExpectedOutputs = std::vector<ExpectedOutput>;

/// Throws Error for a file that is not its buffer's size.
ExpectedOutputs readRecordedOutputs(const Workload& workload, const RecordedOutputs& recorded,
                                    const BufferSet& buffers);

/// A sentence for each buffer that differs; of `only` alone, if it is given. `scratch` saves allocating.
std::vector<std::string> compareOutputs(const ExpectedOutputs& expected, std::string& scratch,
                                        const Buffer* only = nullptr);

} // namespace ks
