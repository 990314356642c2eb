#pragma once

#include "model/analysis/findings/findings.h"
#include "model/report/report.h"

namespace ks {

// What the reports on a trace and on a job share.

Report findingsReport(const std::vector<Finding>& findings, bool hasSteps);
Report notesReport(const std::vector<Note>& notes);

} // namespace ks
