#include "profiler/cuda/cublas_baseline.h"

#include "model/run/run.h"

#include <cuda.h>

namespace ks {

// cublas_v2.h's values, stated here so that the build needs only the toolkit's core.
constexpr int kNoTranspose = 0;
constexpr int kComputeFp32 = 68;
constexpr int kDefaultAlgorithm = -1;
constexpr int kNoReducedPrecisionReduction = 16;

CublasBaseline::CublasBaseline() : m_library(fmt::format("libcublas.so.{}", CUDA_VERSION / 1000)) {
    if (const int result = reinterpret_cast<int (*)(void**)>(m_library.require("cublasCreate_v2"))(&m_handle)) {
        throw DeviceError("cuBLAS did not start (status {})", result);
    }
    reinterpret_cast<int (*)(void*, int)>(m_library.require("cublasSetMathMode"))(m_handle,
                                                                                  kNoReducedPrecisionReduction);
}

void CublasBaseline::gemm(const GemmCall& call) const {
    static const std::map<DataType, int> types = {{DataType::F32, 0}, {DataType::F16, 2}, {DataType::Bf16, 14}};
    if (!types.contains(call.type)) throw Rejection(status::kInvalid, "the cuBLAS baseline takes fp32, fp16 or bf16");
    using GemmEx = int (*)(void*, int, int, int, int, int, const void*, Address, int, int, Address, int, int,
                           const void*, Address, int, int, int, int);
    const int type = types.at(call.type);
    const float one = 1, zero = 0;
    // cuBLAS is column-major, where our C = A B reads as C' = B' A'.
    const int result = reinterpret_cast<GemmEx>(m_library.require("cublasGemmEx"))(
        m_handle, kNoTranspose, kNoTranspose, call.n, call.m, call.k, &one, call.b, type, call.n, call.a, type, call.k,
        &zero, call.c, type, call.n, kComputeFp32, kDefaultAlgorithm);
    if (result != 0) throw Rejection(status::kResources, fmt::format("cuBLAS refused the product (status {})", result));
}

} // namespace ks
