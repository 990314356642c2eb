#pragma once

#include "model/analysis/diff/trace_diff.h"
#include "model/analysis/ranks/ranks.h"
#include "model/core/system/files.h"

namespace ks {

class ColumnCache;

/// Gives `use` each trace of a directory of ranks with its place among them, a few at a time and on any thread. Returns
/// a note for each that could not be read. Throws Error if none could, or for a directory that `optimize` wrote.
std::vector<Note> readRanks(const Path& directory, Assumptions assumptions, const Progress& progress,
                            ColumnCache* cache, const std::function<void(std::size_t, const Interpretation&)>& use);

/// Reads a directory's traces, a few at a time, or one file's ranks, and keeps only their summaries. Throws Error if it
/// has none.
JobAnalysis loadJob(const Path& directory, const Assumptions& assumptions = {}, const Progress& progress = {},
                    const JobQuestion& question = {}, ColumnCache* cache = nullptr);

/// The same for one trace that holds all the ranks.
JobAnalysis jobOf(const Trace& whole, const Assumptions& assumptions = {}, const Progress& progress = {},
                  const JobQuestion& question = {});

/// Compares the rank of each job that waits least, which is the one that sets its pace. Throws Error.
TraceDiff diffJobs(const Path& before, const Path& after, const Assumptions& assumptions = {},
                   const Progress& progress = {}, ColumnCache* cache = nullptr);

} // namespace ks
