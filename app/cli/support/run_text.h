#pragma once

#include "model/workload/workload.h"

#include "model/run/run.h"

#include <memory>

namespace ks::cli {

enum class RunDetail {
    Kernels, ///< A line for each kernel and shape.
    Leaders, ///< Also each one's winner, ties, runners-up and failures.
    Configs  ///< Also every config.
};

void printRun(const std::shared_ptr<const Run>& run, RunDetail detail);
/// The kernels that a program ran and its exported workload lacks.
void printAbsentKernels(const ExportedProgram& program);

} // namespace ks::cli
