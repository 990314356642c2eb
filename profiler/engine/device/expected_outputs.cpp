#include "profiler/engine/device/expected_outputs.h"

#include "profiler/engine/device/verification.h"

namespace ks {

ExpectedOutputs readRecordedOutputs(const Workload& workload, const RecordedOutputs& recorded,
                                    const BufferSet& buffers) {
    ExpectedOutputs expected;
    for (const RecordedOutputs::Output& output : recorded.outputs) {
        Buffer& buffer = *buffers.at(output.buffer);
        expected.push_back({&buffer, workload.files.readData(output.file), output.tolerance});
        if (expected.back().bytes.size() != buffer.region().bytes) {
            throw Error("{} has {} bytes, but the buffer {} has {}", output.file, expected.back().bytes.size(),
                        buffer.spec().name, buffer.region().bytes);
        }
    }
    return expected;
}

std::vector<std::string> compareOutputs(const ExpectedOutputs& expected, std::string& scratch, const Buffer* only) {
    std::vector<std::string> mismatches;
    for (const auto& [buffer, bytes, tolerance] : expected) {
        if (only != nullptr && buffer != only) continue;
        buffer->download(scratch);
        if (const auto mismatch = compareElements(buffer->spec().type, scratch, bytes, tolerance))
            mismatches.push_back(mismatch->describe(buffer->spec().name, buffer->shape()));
    }
    return mismatches;
}

} // namespace ks
