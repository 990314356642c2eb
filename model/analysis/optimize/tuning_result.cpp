#include "model/analysis/optimize/tuning_result.h"

#include "model/core/text/units.h"

#include <fmt/core.h>

#include <algorithm>

namespace ks {
namespace {

std::optional<std::size_t> findApplied(const Optimization& optimization, const std::string& kernel,
                                       const Params& winner) {
    const auto found = std::ranges::find_if(optimization.gains, [&](const KernelGain& gain) {
        return gain.name == kernel && std::ranges::count(gain.changes, winner, &KernelGain::Change::winner) > 0;
    });
    if (found == optimization.gains.end()) return std::nullopt;
    return found - optimization.gains.begin();
}

/// For a template that gains by the kernel that Inductor fuses into it. Alone, it may be slower than cuBLAS.
std::optional<CaseGain> gainByFusion(const Optimization& optimization, const Case& race, const Ranking& ranking,
                                     std::size_t row) {
    constexpr double kNotableShare = 0.01;
    const auto gain = std::ranges::find(optimization.gains, race.kernel, &KernelGain::name);
    if (gain == optimization.gains.end() || !gain->isProduct()) return std::nullopt;
    const auto library = std::ranges::find_if(race.configs, &Config::baseline);
    const auto winner = std::ranges::find(race.configs, gain->changes.front().winner, &Config::params);
    if (library == race.configs.end() || winner == race.configs.end()) return std::nullopt;
    const std::optional<double> libraryUs = ranking.standings[library - race.configs.begin()].medianUs;
    const std::optional<double> winnerUs = ranking.standings[winner - race.configs.begin()].medianUs;
    if (!libraryUs || !winnerUs || gain->predictedNs >= gain->beforeNs) return std::nullopt;
    Duel duel{.winner = configFactsOf(race, *winner, 1e3 * *winnerUs),
              .loser = configFactsOf(race, *library, 1e3 * *libraryUs),
              .rival = Duel::Rival::InUse};
    const double fusedNs = duel.winner.ns * gain->beforeNs / (gain->beforeNs - gain->predictedNs) - duel.loser.ns;
    if (fusedNs < kNotableShare * duel.loser.ns) return std::nullopt;
    duel.causes = {fmt::format("Inductor can fuse the next kernel into a template, and not into cuBLAS. That saves a "
                               "pass over memory, estimated at {} for each call, which these times leave out.",
                               formatTime(fusedNs))};
    return CaseGain{row, std::move(duel), gain - optimization.gains.begin()};
}

} // namespace

TuningResult tuningResultOf(std::string directory, std::optional<Optimization> optimization, Run search) {
    TuningResult result{
        std::move(directory), std::move(optimization),
        std::make_shared<const Comparison>(compareRuns({std::make_shared<const Run>(std::move(search))}))};
    for (std::size_t row = 0; row < result.search->rows.size(); ++row) {
        const std::optional<Comparison::Entry>& entry = result.search->rows[row].entries.at(0);
        if (!entry) continue;
        const Case& benchCase = result.search->caseOf(*entry);
        if (auto fused = result.optimization ? gainByFusion(*result.optimization, benchCase, entry->ranking, row)
                                             : std::nullopt) {
            result.cases.push_back(std::move(*fused));
            continue;
        }
        const std::optional<Duel> duel = duelIn(benchCase, entry->ranking);
        if (!duel || duel->rival != Duel::Rival::InUse) continue;
        CaseGain gain{row, *duel};
        if (result.optimization)
            gain.applied =
                findApplied(*result.optimization, result.search->rows[row].kernel, duel->winner.config->params);
        result.cases.push_back(gain);
    }
    std::ranges::stable_sort(result.cases, {},
                             [](const CaseGain& gain) { return gain.duel.winner.ns - gain.duel.loser.ns; });
    return result;
}

} // namespace ks
