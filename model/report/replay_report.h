#pragma once

#include "model/analysis/replay/step_model.h"
#include "model/report/report.h"

namespace ks {

std::vector<Column<CriticalPath::Part>> pathColumns(double lengthNs);
/// "The step would take 17.5 ms, not 36.6 ms…", or why that cannot be said. The mean step comes first, where it
/// is far from the typical one.
std::string describePrediction(const Prediction& prediction);
/// How well the unchanged replay fits.
std::string describeFit(const Prediction& prediction);
/// "GPU 61%, host 35%, latency 4%".
std::string describePath(const CriticalPath& path);

Report pathReport(const Prediction& prediction);
Report predictionReport(const Prediction& prediction);

} // namespace ks
