#pragma once

#include "model/analysis/optimize/tuning_result.h"
#include "model/core/system/files.h"
#include "model/core/text/json_document.h"

namespace ks {

/// The first marks a directory that `optimize` wrote, and has its result once it has ended.
constexpr const char *kOptimizeStateFile = "optimize.json", *kSearchFile = "search.json";
constexpr const char *kBeforeFile = "before.json.zst", *kAfterFile = "after.json.zst";
constexpr const char* kOptimizeFormat = "kernelscope-optimize";
constexpr int kOptimizeVersion = 2;

inline bool isOptimizeDirectory(const Path& path) { return holdsAnything(path / kOptimizeStateFile); }

/// The "result" member of the state. It has what a report needs.
Json encodeOptimization(const Optimization& result);
/// Throws Error.
TuningResult loadTuning(const Path& directory);

} // namespace ks
