#pragma once

#include "profiler/engine/tuning/benchmark.h"

namespace ks {

/// Fills the options' dump and binary directories, by launching the winner and the first few wrong configs again.
void saveRequestedFiles(Engine& engine, const BenchmarkOptions& options, std::size_t kernel, const Params& shape,
                        const Case& tuned);

} // namespace ks
