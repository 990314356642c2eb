// Attention is given a dense mask.

#include "model/analysis/findings/rules.h"

namespace ks {
namespace {

std::optional<double> claimDenseAttentionMask(const JudgedLaunch& launch) {
    if (!launch.work().hasDenseMask) return std::nullopt;
    return std::max(launch.rate().recoverableNs.value_or(0), launch.spareNs() / 2);
}

std::optional<Finding> describeDenseAttentionMask(const Claims& claims) {
    const Remedy remedy{.pytorch = "Pass is_causal=True where that is the mask, or use flex_attention.",
                        .other = "Use a kernel that knows the mask's form."};
    return Finding{.message = fmt::format("Attention with a dense mask takes {}.", claims.share()),
                   .evidence = claims.describeWorst() + " A mask rules out the flash kernels and skips no block.",
                   .action = remedy.in(claims.meaning)};
}

} // namespace

extern constexpr KernelRule kDenseAttentionMask{.kind = "dense_attention_mask",
                                                .about = KernelRule::About::Speed,
                                                .claim = claimDenseAttentionMask,
                                                .describe = describeDenseAttentionMask};

} // namespace ks
