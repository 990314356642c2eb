#include "profiler/engine/device/expected_outputs.h"

#include "profiler/engine/device/data_files.h"
#include "profiler/engine/device/verification.h"

#include <utility>

namespace ks {
namespace {

/// Null where the device has no room.
std::shared_ptr<DeviceAllocation> roomFor(const Buffer& buffer, Backend& backend) try {
    return std::make_shared<DeviceAllocation>(backend, std::max<std::size_t>(buffer.region().bytes, 1));
} catch (const Rejection&) {
    return nullptr;
}

} // namespace

ExpectedOutputs readRecordedOutputs(const Workload& workload, const RecordedOutputs& recorded, const BufferSet& buffers,
                                    Backend* device) {
    ExpectedOutputs expected;
    for (const RecordedOutputs::Output& output : recorded.outputs) {
        Buffer& buffer = *buffers.at(output.buffer);
        ExpectedOutput& one = expected.emplace_back(ExpectedOutput{&buffer, {}, output.tolerance});
        if (device != nullptr) one.onDevice = roomFor(buffer, *device);
        TakePiece take = [&](std::string_view piece) { one.bytes += piece; };
        if (device != nullptr && one.onDevice) take = uploaderTo(*device, one.onDevice->region().address);
        readInPieces(workload.files, output.file, buffer.spec(), buffer.region().bytes, take);
    }
    return expected;
}

void moveToDevice(ExpectedOutputs& expected, Backend& backend) {
    for (ExpectedOutput& output : expected) {
        if (output.onDevice) continue;
        output.onDevice = roomFor(*output.buffer, backend);
        if (output.onDevice) uploaderTo(backend, output.onDevice->region().address)(std::exchange(output.bytes, {}));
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
