#pragma once

#include "model/analysis/runs/why_it_wins.h"
#include "model/core/table.h"

namespace ks {

/// The facts that the run has of both configs, side by side.
Table duelTable(const Duel& duel);

/// "The config in use takes 1.31× as long as the winner. …"
std::string describeDuel(const Duel& duel);

} // namespace ks
