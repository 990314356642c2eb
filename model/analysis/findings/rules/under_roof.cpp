// A kernel is far under the peak that binds it.

#include "model/analysis/findings/rules.h"

namespace ks {
namespace {

std::optional<double> claimUnderRoof(const JudgedLaunch& launch) {
    // Attention's FLOPs leave out its softmax, and the best causal kernels reach only a third of the data sheet.
    constexpr double kAttentionPercent = 25;
    const LaunchRate& rate = launch.rate();
    if (rate.percentOfPeak >= (launch.category == "attention" ? kAttentionPercent : kUnderRoofPercent))
        return std::nullopt;
    return rate.recoverableNs;
}

std::optional<Finding> describeUnderRoof(const Claims& claims) {
    const Trace& trace = claims.meaning.trace();
    const bool isTunable = trace.nameOf(claims.worst.event).starts_with("triton_") && trace.vendor != Vendor::Amd;
    const Remedy remedy{
        .pytorch = isTunable
                       ? "Tune them with `kernelscope optimize`, or look at the worst with Nsight Compute."
                       : fmt::format("Try another layout or size, or torch.compile; or look at the worst with {}.",
                                     claims.kernelProfiler()),
        .other = fmt::format("Look at the worst with {}, which shows what it waits for.", claims.kernelProfiler())};
    return Finding{.message = fmt::format("Kernels far under their peak take {}.", claims.share()),
                   .evidence = claims.describeWorst(),
                   .action = remedy.in(claims.meaning)};
}

} // namespace

extern constexpr KernelRule kUnderRoof{
    .kind = "under_roof", .about = KernelRule::About::Speed, .claim = claimUnderRoof, .describe = describeUnderRoof};

} // namespace ks
