#include "profiler/engine/tuning/race.h"

#include "model/run/ranking.h"

#include <algorithm>
#include <cmath>

namespace ks {
namespace {

struct Round {
    std::size_t samples; ///< In all, by the end of the round.
    double margin;       ///< A config drops out when it is surely this much slower than the leader.
    bool optional;
    double slackUs = 0; ///< Beyond the margin. Two launches in a row can each be a microsecond late, however short.
};

// The margins shrink as the intervals do. With few samples the "interval" is their whole range, so one lucky or
// unlucky launch cannot decide.
constexpr Round kRounds[] = {{2, 0.25, false, 2}, {6, 0.05, false, 0.3}, {14, 0.02, false},
                             {30, 0.005, true},   {62, 0, true},         {126, 0, true}};

/// A space larger than this first gets a quick pass of one launch each.
constexpr std::size_t kLargeSpace = 64;
constexpr Round kQuickPass{1, 1.0, false, 2};

/// Optional rounds run while they cost less than this, counting a cache flush for each sample.
constexpr double kOptionalRoundUs = 15'000;
constexpr double kFlushUs = 40;

void dropFailures(const Case& benchCase, std::vector<std::size_t>& entrants) {
    std::erase_if(entrants, [&](std::size_t i) { return !benchCase.configs[i].ok(); });
}

void dropLosers(Case& benchCase, std::vector<std::size_t>& entrants, const Round& round, int roundNumber) {
    std::optional<Distribution> leader;
    for (const std::size_t i : entrants) {
        if (benchCase.configs[i].baseline) continue;
        const Distribution samples = describe(benchCase.configs[i].samplesUs);
        if (!leader || samples.median < leader->median) leader = samples;
    }
    std::erase_if(entrants, [&](std::size_t i) {
        Config& config = benchCase.configs[i];
        if (config.baseline) return false;
        const Distribution samples = describe(config.samplesUs);
        // The leader's slowest sample says little while it has few: a first launch is often slow.
        const double leaderUs = leader->count <= kSamplesForInterval ? leader->median : leader->high;
        const bool loses = samples.low > leaderUs * (1 + round.margin) + round.slackUs &&
                           samples.median > leader->median * (1 + kTieFraction);
        if (loses) config.droppedInRound = roundNumber;
        return loses;
    });
}

} // namespace

void runRace(Case& benchCase, std::vector<std::size_t> entrants, const TakeSamples& takeSamples) {
    std::vector<Round> rounds(std::begin(kRounds), std::end(kRounds));
    if (entrants.size() > kLargeSpace) rounds.insert(rounds.begin(), kQuickPass);
    std::size_t taken = 0;
    int roundNumber = 0;
    for (const Round& round : rounds) {
        const auto added = static_cast<int>(round.samples - taken);
        if (round.optional) {
            double costUs = 0;
            std::size_t rivals = 0;
            for (const std::size_t i : entrants) {
                costUs += added * (describe(benchCase.configs[i].samplesUs).median + kFlushUs);
                rivals += benchCase.configs[i].baseline ? 0 : 1;
            }
            // The first optional round is always worth it while the winner is in doubt.
            if (rivals <= 1 || (costUs > kOptionalRoundUs && round.margin == 0)) return;
        }
        if (entrants.empty()) return;
        const bool hasTime = takeSamples(entrants, added);
        taken = round.samples;
        dropFailures(benchCase, entrants);
        dropLosers(benchCase, entrants, round, ++roundNumber);
        if (!hasTime) return;
    }
}

void runExhaustive(const Case& benchCase, std::vector<std::size_t> entrants, int samples,
                   const TakeSamples& takeSamples) {
    constexpr int kSamplesAtOnce = 6;
    for (int taken = 0; taken < samples && !entrants.empty(); taken += kSamplesAtOnce) {
        if (!takeSamples(entrants, std::min(kSamplesAtOnce, samples - taken))) return;
        dropFailures(benchCase, entrants);
    }
}

} // namespace ks
