// Kernels in a row each make a pass over memory, where one fused kernel would make one for all.

#include "model/analysis/findings/rules.h"
#include "model/trace/short_name.h"

namespace ks {
namespace {

/// The elementwise kernels that follow one another on a stream, up to and with a reduction.
std::vector<bool> selectChains(const Interpretation& meaning, Phase /*phase*/) {
    constexpr std::size_t kShortestChain = 3;
    constexpr std::int64_t kShortestPassNs = 10'000; // A shorter one works on scalars, and parts no chain.
    const Trace& trace = meaning.trace();
    const CategoryId elementwise = meaning.categoryNamed("elementwise"), reduction = meaning.categoryNamed("reduction");
    std::vector<bool> isChained(trace.gpuEvents.size());
    std::vector<std::vector<GpuIndex>> chains(trace.tracks.size());
    const auto close = [&](std::vector<GpuIndex>& chain) {
        for (const GpuIndex member : chain) isChained[member] = chain.size() >= kShortestChain;
        chain.clear();
    };
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (trace.events.durationNs[gpu.event] < kShortestPassNs) continue;
        std::vector<GpuIndex>& chain = chains[trace.events.track[gpu.event]];
        if (!chain.empty() && meaning.stepOf(trace.gpuEvents[chain.back()]) != meaning.stepOf(gpu)) close(chain);
        const CategoryId category = meaning.categoryIdOf(gpu);
        const bool isPass = (category == elementwise || category == reduction) && !meaning.traitsOf(gpu).isFused;
        if (isPass) chain.push_back(trace.indexOf(gpu));
        if (!isPass || category == reduction) close(chain);
    }
    std::ranges::for_each(chains, close);
    return isChained;
}

std::optional<double> claimUnfusedPasses(const JudgedLaunch& launch) {
    return launch.ns / 2; // Three passes fused move at most half of their bytes, and more passes less.
}

std::optional<Finding> describeUnfusedPasses(const Claims& claims) {
    const Remedy remedy{.pytorch = "Fuse them with torch.compile.",
                        .jax = "Put them under one jax.jit, which fuses them.",
                        .cupy = "Fuse them with cupy.fuse, or write them as one ElementwiseKernel.",
                        .other = "Fuse them into one kernel, so that what lies between them stays in registers."};
    return Finding{.message = fmt::format("Chains of unfused passes over memory take {}.", claims.share()),
                   .evidence =
                       fmt::format("{} each read and write whole arrays for a little arithmetic. The largest is {}.",
                                   claims.launches(), shortName(claims.meaning.trace().nameOf(claims.worst.event))),
                   .action = remedy.in(claims.meaning)};
}

} // namespace

extern constexpr KernelRule kUnfusedPasses{.kind = "unfused_passes",
                                           .about = KernelRule::About::Need,
                                           .claim = claimUnfusedPasses,
                                           .describe = describeUnfusedPasses,
                                           .select = selectChains};

} // namespace ks
