#pragma once

#include "model/analysis/runs/why_it_wins.h"
#include "model/core/table.h"

namespace ks {

/// "In use", for a heading.
const char* titleOf(Duel::Rival rival);

/// The facts that the run has of both configs, side by side.
Table duelTable(const Duel& duel);

/// "The middle config takes 1.31× as long as the best. …"
std::string describeDuel(const Duel& duel);

} // namespace ks
