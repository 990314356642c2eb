#pragma once

#include "model/core/system/files.h"
#include "model/report/report.h"

namespace ks::cli {

/// The report on a directory that `watch` or `optimize` wrote; nothing for any other path. Throws Error.
std::optional<Report> reportOnOwnDirectory(const Path& path);

} // namespace ks::cli
