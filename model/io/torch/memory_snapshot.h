#pragma once

#include "model/analysis/memory/memory_profile.h"
#include "model/core/files.h"
#include "model/core/progress.h"

namespace ks {

/// Reads what torch.cuda.memory._dump_snapshot() writes: a profile for each device. Throws an Error that names the
/// file.
std::vector<MemoryProfile> loadMemorySnapshot(const Path& path, const Progress& progress = {});
/// The same from the file's bytes. Its errors name no file.
std::vector<MemoryProfile> readMemorySnapshot(std::string bytes, const Progress& progress = {});

} // namespace ks
