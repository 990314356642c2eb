#pragma once

#include "model/core/byte_source.h"
#include "model/core/progress.h"
#include "model/trace/assembly/raw_trace.h"

#include <optional>

namespace ks {

/// Reads Nsight Systems' cuda_gpu_trace report or Ascend's kernel_details.csv. Nothing if the text is neither.
std::optional<RawTrace> readCsvTrace(ByteSource& source, const Progress& progress);

} // namespace ks
