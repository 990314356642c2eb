#pragma once

#include "profiler/engine/tuning/plan.h"

namespace ks {

/// Chrome trace JSON in the form of PyTorch's profiler, with a step for each pass. `plans` are those of `order`;
/// `samples` has one for each plan, pass after pass, and none that is lost or empty.
std::string wholeRunTrace(const Workload& workload, const DeviceInfo& device, const std::vector<Candidate>& order,
                          const std::vector<Plan>& plans, const std::vector<Sample>& samples);

} // namespace ks
