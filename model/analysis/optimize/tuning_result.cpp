#include "model/analysis/optimize/tuning_result.h"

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

} // namespace

TuningResult tuningResultOf(std::string directory, std::optional<Optimization> optimization, Run search) {
    TuningResult result{
        std::move(directory), std::move(optimization),
        std::make_shared<const Comparison>(compareRuns({std::make_shared<const Run>(std::move(search))}))};
    for (std::size_t row = 0; row < result.search->rows.size(); ++row) {
        const std::optional<Comparison::Entry>& entry = result.search->rows[row].entries.at(0);
        if (!entry) continue;
        const std::optional<Duel> duel = duelIn(result.search->caseOf(*entry), entry->ranking);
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
