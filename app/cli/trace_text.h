#pragma once

#include "model/analysis/kernel_ranking.h"

namespace ks::cli {

/// Headline figures, categories, steps, the top kernels and notes. `unprofiledMs` is a step's time without the
/// profiler.
void printSummary(const Trace& trace, const Filter& filter, const PeakRates& peaks, std::optional<double> unprofiledMs);

void printKernels(const std::vector<KernelRow>& kernels, const PeakRates& peaks, std::size_t rowLimit);

/// On stdout, or on stderr where stdout is a table for a program.
void printNotes(const Trace& trace, bool toStderr = false);

} // namespace ks::cli
