#pragma once

#include "model/analysis/runs/comparison.h"
#include "model/analysis/runs/run_table.h"
#include "model/core/table.h"

namespace ks {

using ConfigNamer = std::string (*)(const Config&, const std::vector<std::string>& varying);

/// Each run's winners, by run and case. Files list parameters in any order, so a kernel keeps the order in which the
/// runs first give them; and a row shows in every run those that vary in any.
std::vector<std::vector<std::string>> winnerLabels(const Comparison& comparison, ConfigNamer name);

/// A row for each kernel and shape, with each run's time, and its speed-up, verdict and what changed.
Table comparisonTable(const std::shared_ptr<const Comparison>& comparison, ConfigNamer name = compactName);
/// "new is faster than old: 1.21× (geometric mean of 6 cases; 4 faster, 2 unclear)." for each run but the baseline.
std::vector<std::string> describeSpeedups(const Comparison& comparison);
/// "matmul 512x512x512 is only in old." for each case that some run lacks.
std::vector<std::string> describeUnpaired(const Comparison& comparison);
/// Why each unclear case is so.
std::vector<std::string> describeDoubts(const Comparison& comparison);

} // namespace ks
