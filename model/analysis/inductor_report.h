#pragma once

#include "model/analysis/kernel_ranking.h"

namespace ks {

/// The tables and the tabulate line that Inductor's `-p` prints, in its layout and with its five categories.
/// Figures are for one of `runs` runs, and percents are of `wallMs`.
std::string inductorReport(const std::vector<KernelRow>& kernels, int runs, double wallMs, const std::string& name);

} // namespace ks
