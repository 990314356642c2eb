#pragma once

#include "model/analysis/ranks/ranks.h"
#include "model/core/table.h"

namespace ks {

std::vector<Column<RankSummary>> rankColumns();
std::vector<Column<CollectiveRow>> collectiveColumns();

std::vector<Column<Delay>> delayColumns();

} // namespace ks
