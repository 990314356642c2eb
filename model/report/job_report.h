#pragma once

#include "model/analysis/ranks/ranks.h"
#include "model/report/report.h"

namespace ks {

Report jobReport(const JobAnalysis& job);

} // namespace ks
