#include "profiler/cuda/cupti_api.h"

#include "profiler/cuda/cuda_backend.h"

#include <algorithm>

namespace ks {
namespace {

// Newer versions of these records only add fields at the end.
using KernelRecord = CUpti_ActivityKernel9;
using CopyRecord = CUpti_ActivityMemcpy5;
using SetRecord = CUpti_ActivityMemset4;

template <class Record>
DeviceRecord commonFields(const Record& record, Role role, const std::string& name) {
    const TimeRange range{static_cast<std::int64_t>(record.start), static_cast<std::int64_t>(record.end)};
    return {{.name = name, .role = role, .onDevice = range},
            record.correlationId,
            record.deviceId,
            record.streamId,
            record.graphId,
            record.graphNodeId};
}

const char* memoryName(std::uint8_t kind) {
    constexpr const char* kNames[] = {"Unknown", "Pageable", "Pinned",        "Device",
                                      "Array",   "Managed",  "Device Static", "Managed Static"};
    return kNames[kind < std::size(kNames) ? kind : 0];
}

const char* directionName(std::uint8_t kind) {
    constexpr const char* kNames[] = {"Unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA",
                                      "AtoD",    "DtoA", "DtoD", "HtoH", "PtoP"};
    return kNames[kind < std::size(kNames) ? kind : 0];
}

} // namespace

std::string cuptiFileName() {
    constexpr int kMajors[] = {CUDA_VERSION / 1000, 13, 12};
    const auto nameOf = [](const char* library, int major) { return fmt::format("lib{}.so.{}", library, major); };
    for (const char* loaded : {"cupti", "cudart"}) {
        for (const int major : kMajors) {
            if (Library::isLoaded(nameOf(loaded, major)) && Library::canOpen(nameOf("cupti", major)))
                return nameOf("cupti", major);
        }
    }
    for (const Path& root : toolkitRoots()) {
        for (const int major : kMajors) {
            if (holdsAnything(root / "lib" / nameOf("cupti", major))) return nameOf("cupti", major);
        }
    }
    const auto* found =
        std::ranges::find_if(kMajors, [&](int major) { return Library::canOpen(nameOf("cupti", major)); });
    return nameOf("cupti", found != std::end(kMajors) ? *found : kMajors[0]);
}

const Cupti& Cupti::get() {
    static const Cupti instance;
    std::uint32_t version = 0;
    constexpr std::uint32_t kCuda12 = 18;
    if (instance.version(&version) != CUPTI_SUCCESS)
        throw DeviceError("the CUPTI in {} did not start, as when the driver is missing or too old for it",
                          instance.library.directory().string());
    if (version < kCuda12) throw DeviceError("CUPTI version {} is too old", version);
    return instance;
}

Path locateCupti() { return Cupti::get().library.directory() / cuptiFileName(); }

void Cupti::check(CUptiResult result, const char* action) const {
    if (result == CUPTI_SUCCESS) return;
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) throw DeviceError("another profiler is using CUPTI");
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) throw DeviceError("this user may not use CUPTI");
    const char* text = "unknown error";
    resultString(result, &text);
    throw DeviceError("CUPTI cannot {}: {}", action, text);
}

std::optional<DeviceRecord> readDeviceRecord(const CUpti_Activity& record) {
    if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || record.kind == CUPTI_ACTIVITY_KIND_KERNEL) {
        const auto& kernel = reinterpret_cast<const KernelRecord&>(record);
        DeviceRecord result = commonFields(kernel, Role::Kernel, kernel.name != nullptr ? kernel.name : "");
        result.activity.geometry = {{kernel.gridX, kernel.gridY, kernel.gridZ},
                                    {kernel.blockX, kernel.blockY, kernel.blockZ},
                                    kernel.registersPerThread,
                                    kernel.staticSharedMemory + kernel.dynamicSharedMemory};
        return result;
    }
    if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        const auto& copy = reinterpret_cast<const CopyRecord&>(record);
        DeviceRecord result = commonFields(copy, Role::Memcpy,
                                           fmt::format("Memcpy {} ({} -> {})", directionName(copy.copyKind),
                                                       memoryName(copy.srcKind), memoryName(copy.dstKind)));
        result.activity.bytes = static_cast<std::int64_t>(copy.bytes);
        return result;
    }
    if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        const auto& copy = reinterpret_cast<const CUpti_ActivityMemcpyPtoP4&>(record);
        DeviceRecord result = commonFields(copy, Role::Memcpy, "Memcpy PtoP (Device -> Device)");
        result.activity.bytes = static_cast<std::int64_t>(copy.bytes);
        return result;
    }
    if (record.kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE) {
        const auto& graph = reinterpret_cast<const CUpti_ActivityGraphTrace&>(record);
        return DeviceRecord{
            {.name = fmt::format("CUDA graph {}", graph.graphId),
             .role = Role::Kernel,
             .onDevice = {static_cast<std::int64_t>(graph.start), static_cast<std::int64_t>(graph.end)}},
            graph.correlationId,
            graph.deviceId,
            graph.streamId,
            graph.graphId};
    }
    if (record.kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const auto& set = reinterpret_cast<const SetRecord&>(record);
        DeviceRecord result = commonFields(set, Role::Memset, fmt::format("Memset ({})", memoryName(set.memoryKind)));
        result.activity.bytes = static_cast<std::int64_t>(set.bytes);
        return result;
    }
    return std::nullopt;
}

} // namespace ks
