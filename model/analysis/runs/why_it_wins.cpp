#include "model/analysis/runs/why_it_wins.h"

#include "model/analysis/inside/kernel_cause.h"
#include "model/analysis/runs/run_table.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ks {
namespace {

using Reason = std::optional<std::string>;

/// `share` is what a fact would cost the loser. One that predicts far too much is not what sets the time either.
bool accountsForGap(double share, const Duel& duel) {
    const double gap = 1 - duel.winner.ns / duel.loser.ns;
    return share >= gap / 2 && share <= 2 * gap;
}

/// A GPU starts about one block in each cycle, whatever its size.
Reason startsTooManyBlocks(const Duel& duel) {
    constexpr double kBlockNs = 0.6, kNear = 0.2;
    const double floorNs = kBlockNs * static_cast<double>(duel.loser.launch.blocks);
    const std::int64_t fewer = duel.winner.launch.blocks;
    if (std::abs(floorNs / duel.loser.ns - 1) > kNear || duel.winner.ns >= floorNs) return std::nullopt;
    if (fewer <= 0 || fewer >= duel.loser.launch.blocks) return std::nullopt;
    return fmt::format("The slower config has {}, and a GPU cannot start so many much faster. The winner has {}.",
                       counted(duel.loser.launch.blocks, "block"), formatCount(fewer));
}

Reason leavesATail(const Duel& duel) {
    const LaunchFacts &loser = duel.loser.launch, &winner = duel.winner.launch;
    if (loser.blocks <= 0 || winner.blocks <= 0 || loser.multiprocessors <= 0) return std::nullopt;
    const double idle = idleShareOfTail(loser), winnersIdle = idleShareOfTail(winner);
    if (!accountsForGap(1 - (1 - idle) / (1 - winnersIdle), duel)) return std::nullopt;
    return fmt::format("With {}, the slower config leaves {} multiprocessors idle for {:.0f}% of their time. The "
                       "winner's {} leave them idle for {:.0f}%.",
                       counted(loser.blocks, "block"), loser.multiprocessors, 100 * idle, formatCount(winner.blocks),
                       100 * winnersIdle);
}

/// Bytes cost time only where the memory is busy.
Reason movesMoreBytes(const Duel& duel) {
    constexpr double kBusyPercent = 50;
    const double more = duel.loser.launch.dramBytes.value_or(0), fewer = duel.winner.launch.dramBytes.value_or(0);
    if (more <= 0 || fewer <= 0 || duel.loser.launch.memoryPercent.value_or(0) < kBusyPercent) return std::nullopt;
    if (!accountsForGap(1 - fewer / more, duel)) return std::nullopt;
    return fmt::format("The slower config moves {} to and from memory, and the winner only {}.", formatBytes(more),
                       formatBytes(fewer));
}

Reason stallsMore(const Duel& duel) {
    if (duel.loser.profile == nullptr || duel.winner.profile == nullptr) return std::nullopt;
    const std::vector<KernelCause> winners = findKernelCauses(*duel.winner.profile);
    for (const KernelCause& cause : findKernelCauses(*duel.loser.profile)) {
        if (cause.kind == CauseKind::TailWave) continue;
        const auto same = std::ranges::find(winners, cause.kind, &KernelCause::kind);
        const double share = cause.share.value_or(0),
                     winnersShare = same != winners.end() ? same->share.value_or(1) : 0;
        // With like shares, a fault's time would follow any gap, whatever caused that.
        if (winnersShare > share / 2 || !accountsForGap(share - winnersShare * duel.winner.ns / duel.loser.ns, duel))
            continue;
        const std::string subject =
            cause.place.line > 0 ? fmt::format("In the slower config, `{}`", cause.place.text()) : "The slower config";
        return fmt::format("{} {}. The winner loses less time to that.", subject, cause.fault);
    }
    return std::nullopt;
}

Reason spillsLess(const Duel& duel) {
    const std::optional<int> more = duel.loser.config->spills, fewer = duel.winner.config->spills;
    if (!more || !fewer || *more <= *fewer) return std::nullopt;
    return fmt::format("spills {} instead of {}", counted(*fewer, "register"), *more);
}

/// Where there are too few blocks to fill the GPU, room for more is no advantage.
Reason fitsMoreWarps(const Duel& duel) {
    constexpr double kClearlyMore = 1.2;
    const double less = duel.loser.config->occupancyPercent.value_or(0),
                 more = duel.winner.config->occupancyPercent.value_or(0);
    const std::optional<Occupancy>& limited = duel.loser.occupancy;
    if (less <= 0 || more < kClearlyMore * less || (limited && limited->waves > 0 && limited->waves <= 1))
        return std::nullopt;
    return fmt::format("has an occupancy of up to {:.0f}% instead of {:.0f}%{}", more, less,
                       limited ? fmt::format(", which {} limited", limited->limitName()) : "");
}

/// Every multiprocessor has a block, but there are too few to take up its room. With fewer still, there is a tail.
Reason fillsMoreRoom(const Duel& duel) {
    constexpr double kClearlyMore = 1.5;
    const std::optional<Occupancy>&loser = duel.loser.occupancy, &winner = duel.winner.occupancy;
    if (!loser || !winner || loser->waves <= 0 || loser->waves >= 1) return std::nullopt;
    if (duel.loser.launch.blocks < duel.loser.launch.multiprocessors) return std::nullopt;
    const double less = loser->percent * loser->waves, more = winner->percent * std::min(1.0, winner->waves);
    if (more < kClearlyMore * less) return std::nullopt;
    return fmt::format("has enough threads to fill {:.0f}% of the GPU instead of {:.0f}%", more, less);
}

Reason takesMoreAtOnce(const Duel& duel) {
    const double fewer = duel.loser.elementsPerThread.value_or(0), more = duel.winner.elementsPerThread.value_or(0);
    if (fewer <= 0 || more < 2 * fewer) return std::nullopt;
    return fmt::format("gives each thread {:g} elements at a time instead of {:g}", more, fewer);
}

/// Each thread works out its indices, and takes part in combining its block's sums. In one wave they all do so at once.
Reason startsFewerThreads(const Duel& duel) {
    const auto threadsOf = [](const ConfigFacts& one) { return one.launch.blocks * one.launch.threads; };
    const std::int64_t more = threadsOf(duel.loser), fewer = threadsOf(duel.winner);
    if (fewer <= 0 || more < 2 * fewer || !duel.loser.occupancy || duel.loser.occupancy->waves <= 1)
        return std::nullopt;
    return fmt::format("starts {} threads instead of {}, each of which must be set up", formatCount(fewer),
                       formatCount(more));
}

void explain(Duel& duel) {
    for (const auto rule : {startsTooManyBlocks, stallsMore, leavesATail, movesMoreBytes}) {
        if (Reason reason = rule(duel)) duel.causes.push_back(std::move(*reason));
    }
    for (const auto rule : {spillsLess, fillsMoreRoom, startsFewerThreads, takesMoreAtOnce, fitsMoreWarps}) {
        if (Reason reason = rule(duel)) duel.advantages.push_back(std::move(*reason));
    }
}

std::optional<std::size_t> middleConfig(const Case& benchCase, const Ranking& ranking) {
    std::vector<std::size_t> timed;
    for (const std::size_t index : ranking.order) {
        if (ranking.standings[index].medianUs && !benchCase.configs[index].baseline) timed.push_back(index);
    }
    if (timed.empty()) return std::nullopt;
    std::ranges::stable_sort(timed, {}, [&](std::size_t index) { return ranking.standings[index].medianUs; });
    return timed[timed.size() / 2];
}

} // namespace

std::string Duel::why() const {
    if (!causes.empty()) return joined(causes, " ");
    if (!hasReason()) return "The run's facts do not show why.";
    return fmt::format("The run's facts prove no cause. It may help that the winner {}.",
                       joined(advantages, ", and that it "));
}

std::optional<Duel> duelIn(const Case& benchCase, const Config* rival) {
    return duelIn(benchCase, rankConfigs(benchCase), rival);
}

std::optional<Duel> duelIn(const Case& benchCase, const Ranking& ranking, const Config* rival) {
    if (!ranking.best) return std::nullopt;
    const double bestUs = ranking.standings[*ranking.best].medianUs.value_or(0);
    const auto isSlower = [&](std::size_t index) {
        const Standing& standing = ranking.standings[index];
        return bestUs > 0 && standing.medianUs > bestUs && !standing.tiedWithBest;
    };
    const std::vector<Config>& configs = benchCase.configs;
    Duel duel;
    std::optional<std::size_t> loser;
    if (rival != nullptr) {
        loser = rival - configs.data();
    } else if (const auto used = std::ranges::find_if(configs, &Config::chosen);
               used != configs.end() && isSlower(used - configs.begin())) {
        loser = used - configs.begin();
        duel.rival = Duel::Rival::InUse;
    } else {
        loser = middleConfig(benchCase, ranking);
        duel.rival = Duel::Rival::Middle;
    }
    if (!loser || !isSlower(*loser)) return std::nullopt;
    duel.winner = configFactsOf(benchCase, configs[*ranking.best], 1e3 * bestUs);
    duel.loser = configFactsOf(benchCase, configs[*loser], 1e3 * ranking.standings[*loser].medianUs.value_or(0));
    duel.loserName = labelledName(configs[*loser], varyingParameters(benchCase));
    explain(duel);
    return duel;
}

} // namespace ks
