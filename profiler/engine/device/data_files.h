#pragma once

#include "profiler/engine/device/backend.h"

namespace ks {

using TakePiece = std::function<void(std::string_view piece)>;

/// Reads one of a workload's data files, which must have the `bytes` of `buffer`. Throws Error.
void readInPieces(const WorkloadFiles& files, const std::string& file, const BufferSpec& buffer, std::size_t bytes,
                  const TakePiece& take);

/// Puts each piece after the one before.
TakePiece uploaderTo(Backend& backend, Address start);

} // namespace ks
