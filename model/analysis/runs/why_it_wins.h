#pragma once

#include "model/analysis/runs/config_facts.h"
#include "model/run/ranking.h"

namespace ks {

/// A case's best config beside a slower one.
struct Duel {
    enum class Rival : std::uint8_t { InUse, Middle, Given };

    ConfigFacts winner, loser;
    Rival rival = Rival::Given;
    std::string loserName; ///< By the parameters that vary in its case.
    /// Sentences, each of a fact whose size accounts for the gap in time.
    std::vector<std::string> causes;
    /// Clauses, each of a fact that favours the winner by an unknown amount.
    std::vector<std::string> advantages;

    /// The causes; or else that none is known, with the advantages.
    std::string why() const;
    bool hasReason() const { return !causes.empty() || !advantages.empty(); }
};

/// Against `rival`, or with none against the config in use, or else the middle one. Nothing unless that is clearly
/// slower than the best.
std::optional<Duel> duelIn(const Case& benchCase, const Ranking& ranking, const Config* rival = nullptr);
/// For a case that is not ranked yet.
std::optional<Duel> duelIn(const Case& benchCase, const Config* rival = nullptr);

} // namespace ks
