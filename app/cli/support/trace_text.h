#pragma once

#include "model/analysis/ranks/ranks.h"

namespace ks::cli {

/// What bounds the step, headline figures, findings, categories, steps, the top kernels and notes. `unprofiledBusy` is
/// the percent of a step without the profiler for which the GPU is busy.
void printSummary(const Trace& trace, const Filter& filter, const TraceAnalysis& analysis,
                  std::optional<double> unprofiledBusy);
void printJob(const JobAnalysis& job);
void printKernels(const std::vector<KernelRow>& kernels, const RateBasis& basis, std::size_t rowLimit);
/// On stdout, or on stderr where stdout is a table for a program.
void printNotes(const std::vector<Note>& notes, bool toStderr = false);

} // namespace ks::cli
