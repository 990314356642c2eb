#pragma once

#include "model/core/text/json.h"
#include "model/io/source_text.h"
#include "profiler/process/launcher.h"

#include <stop_token>

namespace ks {

/// A file of a program's source on another machine. Its lines come only if it has this hash. Throws Error or
/// DeviceError where the machine cannot be reached.
std::optional<SourceText> readSourceThrough(const Launcher& launcher, const std::string& file, const std::string& hash,
                                            std::stop_token stop);

/// The engine's side of that.
Json serveSource(const Json& with, const std::string& file);

} // namespace ks
