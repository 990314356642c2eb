#pragma once

#include "model/analysis/ranks/ranks.h"
#include "model/core/files.h"

namespace ks {

/// Reads the directory's traces, a few at a time, and keeps only their summaries. Throws Error if it has none.
JobAnalysis loadJob(const Path& directory, Assumptions assumptions = {}, const Progress& progress = {});

} // namespace ks
