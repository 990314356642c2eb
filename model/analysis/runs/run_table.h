#pragma once

#include "model/run/ranking.h"

namespace ks {

/// One config of one case, with all that a table or a chart shows of it.
struct ConfigRow {
    std::size_t caseIndex = 0;
    std::size_t configIndex = 0;
    std::string label; ///< Its name; in a case's own row, the kernel and shape.
    const Config* config = nullptr;
    Standing standing;
    bool isBest = false;
    std::string outcome;            ///< "best", "tie", "out in round 2", a failure's status…
    std::optional<double> slowdown; ///< Its median over the best one's.
    std::optional<double> gbps, percentOfPeak, tflops;
};

/// A run, ranked. The rows point into `run`, which this keeps alive.
struct RunTable {
    std::shared_ptr<const Run> run;
    std::vector<ConfigRow> cases;   ///< One for each case, with its best config's figures.
    std::vector<ConfigRow> configs; ///< Case by case, in ranked order.
};

RunTable tabulateRun(std::shared_ptr<const Run> run);

/// The parameters whose values differ between the case's configs.
std::vector<std::string> varyingParameters(const Case& benchCase);

/// For narrow places: just the values of the parameters that vary, as "128/64/3".
std::string compactName(const Config& config, const std::vector<std::string>& varying);

/// The same with their names, less what is common to Triton's: "M 128 · N 64 · stages 3".
std::string labelledName(const Config& config, const std::vector<std::string>& varying);
std::string caseTitle(const Case& benchCase);

/// "NVIDIA H100, driver 580, timed with CUPTI, cold cache".
std::string describeConditions(const Run& run);
std::string describeWhole(const WholeTiming& whole);

/// The fastest config for each pair of values of two parameters, whatever the others are.
struct ParameterGrid {
    std::vector<Value> columns, rows;
    std::vector<const ConfigRow*> cells; ///< Row by row; null where no config has that pair.
};
ParameterGrid gridOver(std::span<const ConfigRow> configs, const std::string& across, const std::string& down);

/// The rows of one case.
std::span<const ConfigRow> rowsOfCase(const RunTable& table, std::size_t caseIndex);

} // namespace ks
