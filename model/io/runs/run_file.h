#pragma once

#include "model/run/params_json.h"
#include "model/run/run.h"

namespace ks {

constexpr int kRunFormatVersion = 1;

/// Atomic. Throws Error.
void saveRun(const Run& run, const Path& path);

/// Whether saving would put a run with no result in the place of an earlier file.
bool wouldSpoil(const Run& run, const Path& path);

/// Reads a run file, or the output of `--json`. Throws Error.
Run readRunDocument(const JsonNode& root);

/// One case as text and back, for the cache of winners.
std::string encodeCase(const Case& benchCase);
Case readCase(const JsonNode& node);

} // namespace ks
