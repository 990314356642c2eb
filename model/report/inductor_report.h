#pragma once

#include "model/analysis/kernels/kernel_ranking.h"
#include "model/run/run.h"

namespace ks {

/// The tables and the tabulate line that Inductor's `-p` prints, in its layout and with its five categories.
/// Figures are for one of `runs` runs, and percents are of `wallMs`.
std::string inductorReport(const std::vector<KernelRow>& kernels, int runs, double wallMs, const std::string& name);

/// What Inductor's `-k` prints, or with `everyConfig` its `-c`. Where `coloured`, a slow line is red by its rule.
std::string inductorKernelLines(const Run& run, const std::string& name, bool everyConfig, bool coloured);

} // namespace ks
