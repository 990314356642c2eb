#pragma once

#include "model/analysis/runs/config_lists.h"
#include "model/analysis/runs/parameter_space.h"
#include "model/analysis/runs/run_table.h"
#include "model/core/table.h"

namespace ks {

/// With a column for each metric that the run has.
std::vector<Column<ConfigRow>> configColumnsFor(const Run& run);
std::vector<Column<ListStanding>> listColumns();

/// Some of the points, with a column for each parameter.
Table pointTable(const std::shared_ptr<const ParameterSpace>& space,
                 std::shared_ptr<const std::vector<std::uint32_t>> points);

/// Grey for a kernel that computes too much for memory to be its limit.
CellStyle bandwidthMeterOf(const ConfigRow& row);

} // namespace ks
