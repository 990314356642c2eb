#pragma once

#include "profiler/engine/tuning/plan.h"

namespace ks {

/// NumPy's .npy, version 1.0. NumPy has no bf16, so that is widened to float32.
std::string encodeNpy(DataType type, const std::vector<std::int64_t>& shape, std::string_view data);

/// Sends each view that the plan passes as "launchL.argA.BUFFER.MOMENT.npy".
void dumpArguments(const Plan& plan, std::string_view moment, const EngineEvents& events);

/// Sends "launch.json": the config, and each launch's geometry and arguments.
void dumpLaunches(const Plan& plan, const Candidate& candidate, const EngineEvents& events);

} // namespace ks
