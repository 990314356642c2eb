#pragma once

#include "model/trace/operands.h"

#include <cstdint>
#include <optional>
#include <string>

namespace ks {

/// Where a launch's bytes came from, the least trusted first.
enum class WorkSource : std::uint8_t {
    None,
    LowerBound, ///< From shapes, but only of what the operator was seen to take.
    Estimate,   ///< From shapes.
    Copy,       ///< The size that the file gives a copy or a memset.
    File,       ///< Inductor's kernel_num_gb.
    Workload,   ///< An exported workload.
    Sampled,    ///< Counters of the running program.
    Counters    ///< Nsight Compute.
};

/// Which of a device's FLOP rates applies.
enum class Precision : std::uint8_t {
    Fp64,
    Fp32,
    Tf32,
    Half,
    Fp8,
    Fp4,
    Int8,
    None, ///< No roof of FLOPs applies.
    Count
};

/// What one call of an operator does, by what the profiler recorded of it. Calls that were recorded alike share one.
struct Work {
    std::optional<double> bytes, flops;
    /// How those were worked out; where there are none, why not.
    std::string formula;
    bool isLowerBound = false;
    bool mayOverstate = false; ///< What was not recorded could make its bytes fewer.
    Precision precision = Precision::Fp32;

    std::string shapes; ///< "bf16[8192,768] bf16[768,50257]"; empty if no tensor's was recorded.
    std::string hash;   ///< Inductor's kernel_hash.
    std::string config; ///< A Triton kernel's, as "XBLOCK=512,num_warps=8".
    std::optional<Collective> collective;

    /// Of a matrix product: an extent that keeps its rows from starting on 16 bytes, and the multiple that would not.
    std::int64_t misalignedExtent = 0;
    int alignment = 0;
    bool hasDenseMask = false;
    /// For a fused optimiser whose tensors were not recorded: what each block of a launch moves.
    std::optional<double> bytesPerBlock;
};

} // namespace ks
