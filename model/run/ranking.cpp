#include "model/run/ranking.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace ks {

bool areTied(const Standing& a, const Standing& b) {
    if (!a.medianUs || !b.medianUs) return false;
    if (!a.samples || !b.samples) return *a.medianUs == *b.medianUs;
    if (std::abs(*a.medianUs - *b.medianUs) <= kTieFraction * std::min(*a.medianUs, *b.medianUs)) return true;
    return a.samples->low <= b.samples->high && b.samples->low <= a.samples->high;
}

Ranking rankConfigs(const Case& benchCase) {
    const std::vector<Config>& configs = benchCase.configs;
    Ranking ranking;
    for (const Config& config : configs) {
        Standing& standing = ranking.standings.emplace_back();
        if (!config.ok()) continue;
        if (!config.samplesUs.empty()) standing.samples = describe(config.samplesUs);
        standing.medianUs = config.statedUs || !standing.samples ? config.statedUs : standing.samples->median;
    }
    enum Group { Finished, Dropped, Baseline, Untimed };
    const auto groupOf = [&](std::size_t i) {
        if (!ranking.standings[i].medianUs) return Untimed;
        return configs[i].baseline && !configs[i].chosen ? Baseline : configs[i].droppedInRound ? Dropped : Finished;
    };
    ranking.order.resize(configs.size());
    std::iota(ranking.order.begin(), ranking.order.end(), 0);
    std::ranges::stable_sort(ranking.order, {}, [&](std::size_t i) {
        return std::tuple(groupOf(i), ranking.standings[i].medianUs, !configs[i].chosen);
    });
    if (configs.empty()) return ranking;

    const std::size_t best = ranking.order.front();
    // Some tuners record only what they chose, with no time.
    const bool onlyChoice = configs[best].chosen && configs[best].ok() && benchCase.reference.empty();
    if (groupOf(best) > Dropped && !onlyChoice) return ranking;
    ranking.best = best;
    for (std::size_t i = 0; i < configs.size(); ++i) {
        ranking.standings[i].tiedWithBest =
            i == best || (groupOf(i) == Finished && areTied(ranking.standings[i], ranking.standings[best]));
    }
    return ranking;
}

bool hasWinner(const Run& run) {
    return std::ranges::any_of(run.cases,
                               [](const Case& benchCase) { return rankConfigs(benchCase).best.has_value(); });
}

} // namespace ks
