// An fp32 matrix product runs without the tensor cores.

#include "model/analysis/findings/rules.h"

namespace ks {
namespace {

std::optional<double> claimFp32Gemm(const JudgedLaunch& launch) {
    if (launch.ns <= kTinyKernelNs || !launch.meaning.multipliesInFp32(launch.gpu)) return std::nullopt;
    return std::min(launch.spareNs() * 0.75, launch.ns - launch.rate().memoryNs.value_or(0));
}

std::optional<Finding> describeFp32Gemm(const Claims& claims) {
    const Vendor vendor = claims.meaning.trace().vendor;
    const Remedy onNvidia{.pytorch =
                              "Use torch.autocast, or from Ampere on torch.set_float32_matmul_precision(\"high\").",
                          .jax = "Use bfloat16, or lower jax_default_matmul_precision.",
                          .cupy = "Use float16, or from Ampere on set CUPY_TF32=1.",
                          .cuda = "Use 16-bit types, or from Ampere on cuBLAS's CUBLAS_TF32_TENSOR_OP_MATH.",
                          .other = "Use 16-bit types, or allow tf32, where their precision will do."};
    const Remedy elsewhere{.pytorch = "Use mixed precision (torch.autocast).",
                           .other = "Use 16-bit types where their precision will do."};
    return Finding{
        .message = fmt::format("fp32 matrix products run off the tensor cores, and take {}.", claims.share()),
        .evidence = claims.describeWorst(),
        .action = (vendor == Vendor::Amd || vendor == Vendor::Huawei ? elsewhere : onNvidia).in(claims.meaning)};
}

} // namespace

extern constexpr KernelRule kFp32Gemm{
    .kind = "fp32_gemm", .about = KernelRule::About::Speed, .claim = claimFp32Gemm, .describe = describeFp32Gemm};

} // namespace ks
