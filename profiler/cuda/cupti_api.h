#pragma once

#include "profiler/cuda/library.h"
#include "profiler/engine/device/backend.h"

#include <cupti.h>

namespace ks {

constexpr const char* kNoPermissionForCounters =
    "this user may not read the GPU's counters. Run as root or with CAP_PERFMON, or load the driver with "
    "NVreg_RestrictProfilingToAdminUsers=0";

/// The CUPTI that the program has, or else that of its CUDA runtime, or else the nearest. The fields that are read here
/// lie alike in 12 and 13.
std::string cuptiFileName();

/// No call of the runtime or the driver has so high an id.
constexpr CUpti_CallbackId kMostCallIds = 2000;

struct Cupti {
    /// Throws DeviceError.
    static const Cupti& get();
    void check(CUptiResult result, const char* action) const;

    Library library{cuptiFileName()};
    KS_IMPORT(version, cuptiGetVersion);
    KS_IMPORT(resultString, cuptiGetResultString);
    KS_IMPORT(timestamp, cuptiGetTimestamp);
    KS_IMPORT(subscribe, cuptiSubscribe);
    KS_IMPORT(unsubscribe, cuptiUnsubscribe);
    KS_IMPORT(enableCallback, cuptiEnableCallback);
    KS_IMPORT(enableDomain, cuptiEnableDomain);
    KS_IMPORT(registerBuffers, cuptiActivityRegisterCallbacks);
    KS_IMPORT(enable, cuptiActivityEnable);
    KS_IMPORT(disable, cuptiActivityDisable);
    KS_IMPORT(flush, cuptiActivityFlushAll);
    KS_IMPORT(nextRecord, cuptiActivityGetNextRecord);
    KS_IMPORT(droppedRecords, cuptiActivityGetNumDroppedRecords);
    KS_IMPORT(callName, cuptiGetCallbackName);
    KS_IMPORT(streamId, cuptiGetStreamIdEx);
    KS_IMPORT(deviceId, cuptiGetDeviceId);
    KS_IMPORT(nodeId, cuptiGetGraphNodeId);
    KS_IMPORT(setThreadIdType, cuptiSetThreadIdType);
};

struct DeviceRecord {
    Activity activity; ///< A kernel's name is still mangled.
    std::uint32_t correlation = 0;
    std::uint32_t device = 0;
    std::uint32_t stream = 0;
    std::uint32_t graph = 0; ///< The CUDA graph that it is a node of; 0 for none.
    std::uint64_t node = 0;
};

/// Nothing unless it is a kernel, a copy, a memset or a whole graph.
std::optional<DeviceRecord> readDeviceRecord(const CUpti_Activity& record);

} // namespace ks
