#pragma once

#include "profiler/cuda/library.h"

#include <cuda.h>

// From cudaProfiler.h, which toolkits package apart.
extern "C" CUresult CUDAAPI cuProfilerStart();
extern "C" CUresult CUDAAPI cuProfilerStop();

namespace ks {

/// The CUDA driver API.
struct Driver {
    /// Loads and initialises it once. Throws a DeviceError that says why there is no GPU.
    static const Driver& get();

    /// Throws DeviceFault for an error that poisons the context, and DeviceError for any other.
    void check(CUresult result, const char* action) const;
    std::string describe(CUresult result) const;
    /// As nvidia-smi writes it.
    std::string uuidOf(CUdevice gpu) const;

    Library library{"libcuda.so.1"};
    KS_IMPORT(init, cuInit);
    KS_IMPORT(errorName, cuGetErrorName);
    KS_IMPORT(errorString, cuGetErrorString);
    KS_IMPORT(version, cuDriverGetVersion);
    KS_IMPORT(deviceCount, cuDeviceGetCount);
    KS_IMPORT(device, cuDeviceGet);
    KS_IMPORT(deviceName, cuDeviceGetName);
    KS_IMPORT(deviceUuid, cuDeviceGetUuid);
    KS_IMPORT(deviceMemory, cuDeviceTotalMem);
    KS_IMPORT(deviceAttribute, cuDeviceGetAttribute);
    KS_IMPORT(retainContext, cuDevicePrimaryCtxRetain);
    KS_IMPORT(contextState, cuDevicePrimaryCtxGetState);
    KS_IMPORT(setContext, cuCtxSetCurrent);
    KS_IMPORT(loadModule, cuModuleLoadData);
    KS_IMPORT(function, cuModuleGetFunction);
    KS_IMPORT(functionAttribute, cuFuncGetAttribute);
    KS_IMPORT(setFunctionAttribute, cuFuncSetAttribute);
    KS_IMPORT(activeBlocks, cuOccupancyMaxActiveBlocksPerMultiprocessor);
    KS_IMPORT(allocate, cuMemAlloc);
    KS_IMPORT(release, cuMemFree);
    KS_IMPORT(upload, cuMemcpyHtoD);
    KS_IMPORT(download, cuMemcpyDtoH);
    KS_IMPORT(copy, cuMemcpyDtoDAsync);
    KS_IMPORT(set, cuMemsetD8Async);
    KS_IMPORT(launch, cuLaunchKernel);
    KS_IMPORT(synchronize, cuStreamSynchronize);
    KS_IMPORT(startProfiler, cuProfilerStart);
    KS_IMPORT(stopProfiler, cuProfilerStop);
    KS_IMPORT(createEvent, cuEventCreate);
    KS_IMPORT(recordEvent, cuEventRecord);
    /// CUDA 13's headers name the second version, which drivers before 12.8 lack.
    decltype(&::cuEventElapsedTime) elapsedMs = reinterpret_cast<decltype(&::cuEventElapsedTime)>(library.require(
        library.find("cuEventElapsedTime_v2") != nullptr ? "cuEventElapsedTime_v2" : "cuEventElapsedTime"));

    /// Null before CUDA 12.4.
    using ParameterInfo = CUresult (*)(CUfunction, std::size_t index, std::size_t* offset, std::size_t* size);
    ParameterInfo parameterInfo = reinterpret_cast<ParameterInfo>(library.find("cuFuncGetParamInfo"));
    /// Null before CUDA 12.0.
    decltype(&::cuTensorMapEncodeTiled) encodeTensorMap =
        reinterpret_cast<decltype(&::cuTensorMapEncodeTiled)>(library.find("cuTensorMapEncodeTiled"));
};

} // namespace ks
