#pragma once

#include "model/workload/workload.h"

namespace ks {

struct Choice {
    Params params;
    std::vector<std::string> lists;
    bool written = false; ///< By the user, rather than generated.
};

Variables variablesFor(const DeviceLimits& limits, const Params& shape, const Params& config = {});

/// The part of `shape` that the kernel depends on.
Params dimensionsOf(const KernelSpec& kernel, const Params& shape);

/// The distinct configs of the named lists, or of every list when none is named. Throws Error.
std::vector<Choice> enumerateConfigs(const KernelSpec& kernel, const Params& shape, const DeviceLimits& limits,
                                     const std::vector<std::string>& listNames = {}, double mostCombinations = 1e6);

/// How many configs enumerateConfigs() gives at least, without listing them.
double leastConfigs(const KernelSpec& kernel, const Params& shape, const DeviceLimits& limits,
                    const std::vector<std::string>& listNames);

/// The configs one step from `centre` in one parameter, within the kernel's restrictions and the device's limits.
/// `known` shows how each parameter moves: by doubling, or by one.
std::vector<Params> neighbours(const KernelSpec& kernel, const Params& shape, const DeviceLimits& limits,
                               const Params& centre, const std::vector<Params>& known);

/// The workload's shapes that `wanted` names ("M=512,N=512" or "512x512x64"); every shape when it is empty.
/// A shape that gives all dimensions need not be listed in the workload. Throws Error.
std::vector<Params> selectShapes(const Workload& workload, const std::vector<std::string>& wanted);

/// The kernels named exactly, or else matched as regular expressions; all when `wanted` is empty. Throws Error.
std::vector<std::size_t> selectKernels(const Workload& workload, const std::vector<std::string>& wanted);

std::vector<std::string> listNames(const Workload& workload);

} // namespace ks
