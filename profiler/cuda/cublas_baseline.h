#pragma once

#include "profiler/cuda/library.h"
#include "profiler/engine/device/backend.h"

namespace ks {

/// cuBLAS on the default stream of the current context.
class CublasBaseline {
public:
    /// Throws DeviceError.
    CublasBaseline();

    /// Accumulates in fp32, as the kernels beside it do. Throws Rejection.
    void gemm(const GemmCall& call) const;

private:
    Library m_library;
    void* m_handle = nullptr;
};

} // namespace ks
