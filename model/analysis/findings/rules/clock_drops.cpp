// The GPU lowers its clock for most of its work.

#include "model/analysis/findings/rules.h"
#include "model/trace/short_name.h"

namespace ks {
namespace {

std::optional<double> claimClockDrops(const JudgedLaunch& launch) {
    constexpr double kSlowShare = 0.88; // Of the clock's top. It wanders by a few percent under any load.
    const auto samples = launch.sureSamples();
    if (!samples) return std::nullopt;
    const double topMhz = launch.meaning.sampled().topClockMhz(launch.gpu.device);
    if ((*samples)[kClockMhz].value_or(topMhz) >= kSlowShare * topMhz) return std::nullopt;
    return launch.ns;
}

std::optional<Finding> describeClockDrops(const Claims& claims) {
    constexpr double kLeastPercent = 25;
    if (claims.percent < kLeastPercent) return std::nullopt;
    const Interpretation& meaning = claims.meaning;
    const SampledWork::Launch samples = meaning.sampled().of(meaning.trace().indexOf(claims.worst));
    return Finding{.message = fmt::format("The clock drops for {}.", claims.share()),
                   .evidence = fmt::format("It falls from {:.0f} MHz to {:.0f} MHz in {}.",
                                           meaning.sampled().topClockMhz(claims.worst.device), *samples[kClockMhz],
                                           shortName(meaning.trace().nameOf(claims.worst.event))),
                   .action = "A GPU does that at its limit of power or heat, and no change of code gains it back."};
}

} // namespace

extern constexpr KernelRule kClockDrops{.kind = "clock_drops",
                                        .about = KernelRule::About::Hardware,
                                        .claim = claimClockDrops,
                                        .describe = describeClockDrops};

} // namespace ks
