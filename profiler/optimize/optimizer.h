#pragma once

#include "model/analysis/optimize/optimization.h"
#include "model/documents/tuning_loader.h"
#include "profiler/optimize/command_runner.h"
#include "profiler/optimize/search.h"

namespace ks {

struct OptimizeRequest {
    std::vector<std::string> command;
    std::string workingDirectory; ///< The command's; empty for here.
    Path directory;
    bool searchesAll = false; ///< Also the kernels through which the step cannot gain.
    std::size_t steps = kUsualStageSteps;
    double mostGb = 16;
    SearchOptions search;
};

/// Records, exports, searches, applies and confirms. The directory's module of winners is replaced only at the end.
/// Throws Error, DeviceError and Cancelled.
Optimization optimize(const OptimizeRequest& request, ProgramRunner& program, Engine& engine,
                      const std::stop_token& stop = {}, const SearchObserver& observer = {});

/// The same with the user's command, on this machine's GPU.
Optimization optimizeOnGpu(OptimizeRequest request, const std::stop_token& stop, CommandRunner::Printer print,
                           const SearchObserver& observer);

} // namespace ks
