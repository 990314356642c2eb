// A step launches a swarm of kernels that each do next to nothing.

#include "model/analysis/findings/rules.h"

namespace ks {
namespace {

std::optional<double> claimTinyKernels(const JudgedLaunch& launch) {
    if (launch.ns >= kTinyKernelNs) return std::nullopt;
    return launch.ns;
}

std::optional<Finding> describeTinyKernels(const Claims& claims) {
    // Every step has a few dozen tiny kernels, for its loss and its counters; fusing those gains nothing.
    constexpr double kFewestInSwarm = 100;
    if (claims.perStep < kFewestInSwarm) return std::nullopt;
    const Remedy remedy{.pytorch = "Fuse them with torch.compile, or use the foreach or fused form of the operator.",
                        .jax = "Put them under one jax.jit, and use jax.vmap in place of a loop.",
                        .cupy = "Fuse them with cupy.fuse, or work on whole arrays in place of a loop.",
                        .other = "Fuse them, or let one launch do the work of many."};
    return Finding{.message = fmt::format("{} last under 5 µs each.", claims.launches()),
                   .evidence = fmt::format("They are {}, and each also costs the host a call.", claims.share()),
                   .action = remedy.in(claims.meaning)};
}

} // namespace

extern constexpr KernelRule kTinyKernels{.kind = "tiny_kernels",
                                         .about = KernelRule::About::Need,
                                         .claim = claimTinyKernels,
                                         .describe = describeTinyKernels};

} // namespace ks
