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

void moveToDevice(ExpectedOutputs& expected, Backend& backend) {
    for (ExpectedOutput& output : expected) {
        try {
            output.onDevice =
                std::make_shared<DeviceAllocation>(backend, std::max<std::size_t>(output.bytes.size(), 1));
        } catch (const Rejection&) {
            continue;
        }
        backend.upload(output.onDevice->region().address, output.bytes.data(), output.bytes.size());
        std::string().swap(output.bytes);
    }
}

std::vector<std::string> compareOutputs(const ExpectedOutputs& expected, std::string& scratch, const Buffer* only,
                                        DeviceComparison* comparison) {
    std::vector<std::string> mismatches;
    for (const auto& [buffer, bytes, tolerance, onDevice] : expected) {
        if (only != nullptr && buffer != only) continue;
        const DataType type = buffer->spec().type;
        if (!onDevice) buffer->download(scratch);
        const auto mismatch = onDevice
                                  ? comparison->compare(type, buffer->region(), onDevice->region().address, tolerance)
                                  : compareElements(type, scratch, bytes, tolerance);
        if (mismatch) mismatches.push_back(mismatch->describe(buffer->spec().name, buffer->shape()));
    }
    return mismatches;
}

} // namespace ks
