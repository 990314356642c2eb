// Kernels only copy, cast, transpose or pad.

#include "model/analysis/findings/rules.h"

namespace ks {
namespace {

std::optional<double> claimDataMovement(const JudgedLaunch& launch) {
    if (!launch.traits.onlyMoves && launch.gpu.route != CopyRoute::WithinDevice) return std::nullopt;
    return launch.ns;
}

std::optional<Finding> describeDataMovement(const Claims& claims) {
    const Remedy remedy{
        .pytorch = "Keep tensors in one type and layout, or let torch.compile fuse these into their neighbours.",
        .other = "Keep data in one type and layout, and swap buffers in place of copying them."};
    return Finding{.message = fmt::format("Pure copies, casts and padding take {}.", claims.share()),
                   .evidence = claims.launches() + " compute nothing. " + claims.describeWorst(),
                   .action = remedy.in(claims.meaning)};
}

} // namespace

extern constexpr KernelRule kDataMovement{.kind = "data_movement",
                                          .about = KernelRule::About::Need,
                                          .claim = claimDataMovement,
                                          .describe = describeDataMovement};

} // namespace ks
