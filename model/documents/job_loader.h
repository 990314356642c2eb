#pragma once

#include "model/analysis/diff/trace_diff.h"
#include "model/analysis/ranks/ranks.h"
#include "model/core/files.h"

namespace ks {

/// Reads the directory's traces, a few at a time, and keeps only their summaries. Throws Error if it has none.
JobAnalysis loadJob(const Path& directory, Assumptions assumptions = {}, const Progress& progress = {},
                    const JobQuestion& question = {});

/// Compares the rank of each job that waits least, which is the one that sets its pace. Throws Error.
TraceDiff diffJobs(const Path& before, const Path& after, const Assumptions& assumptions = {},
                   const Progress& progress = {});

} // namespace ks
