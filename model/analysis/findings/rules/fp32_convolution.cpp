// A convolution runs in fp32.

#include "model/analysis/findings/rules.h"

namespace ks {
namespace {

std::optional<double> claimFp32Convolution(const JudgedLaunch& launch) {
    if (launch.ns <= kTinyKernelNs || !launch.meaning.convolvesInFp32(launch.gpu)) return std::nullopt;
    return launch.spareNs() / 2; // 16-bit tensor cores have twice the rate of tf32, and move half the bytes.
}

std::optional<Finding> describeFp32Convolution(const Claims& claims) {
    const Remedy remedy{.pytorch = "Use mixed precision (torch.autocast), with the channels_last memory format.",
                        .other = "Use 16-bit types, with the channels last in memory."};
    return Finding{.message = fmt::format("Convolutions run in fp32, and take {}.", claims.share()),
                   .evidence = claims.describeWorst(),
                   .action = remedy.in(claims.meaning)};
}

} // namespace

extern constexpr KernelRule kFp32Convolution{.kind = "fp32_convolution",
                                             .about = KernelRule::About::Speed,
                                             .claim = claimFp32Convolution,
                                             .describe = describeFp32Convolution};

} // namespace ks
