#pragma once

#include "model/analysis/inside/kernel_inside.h"
#include "model/report/report.h"

namespace ks {

/// One sentence on what is wrong with it, or on why nothing is said to be.
std::string headlineOf(const KernelInside& inside);

/// `title` names it for people. `top` limits its lines.
Report kernelInsideReport(const KernelInside& inside, const std::string& title, std::size_t top);
/// `whole` has each instruction with its operands, or is empty.
Report instructionsReport(const KernelProfile& profile, const std::vector<std::string>& whole);

} // namespace ks
