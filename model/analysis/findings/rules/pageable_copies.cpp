// A copy uses host memory that is not pinned.

#include "model/analysis/findings/rules.h"

namespace ks {
namespace {

std::optional<double> claimPageableCopies(const JudgedLaunch& launch) {
    if (!launch.gpu.isPageable) return std::nullopt;
    return launch.ns / 2; // Pinned memory is about twice as fast.
}

std::optional<Finding> describePageableCopies(const Claims& claims) {
    const Remedy remedy{
        .pytorch = "Use pinned memory (pin_memory=True) and non_blocking=True.",
        .jax = "Keep the data on the GPU, or send the next batch ahead with jax.device_put.",
        .cupy = "Keep the data on the GPU, or copy it through arrays from cupyx.empty_pinned.",
        .other = "Keep the data on the GPU between steps, or pin the host's buffers and copy asynchronously."};
    return Finding{.message = fmt::format("Copies to or from pageable memory take {}.", claims.share()),
                   .evidence = claims.launches() + "; each blocks the host, at about half the link's rate.",
                   .action = remedy.in(claims.meaning)};
}

} // namespace

extern constexpr KernelRule kPageableCopies{.kind = "pageable_copies",
                                            .about = KernelRule::About::Speed,
                                            .claim = claimPageableCopies,
                                            .describe = describePageableCopies};

} // namespace ks
