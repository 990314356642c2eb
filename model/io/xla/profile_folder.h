#pragma once

#include "model/io/file_format.h"

namespace ks {

/// The latest run's profiles, one for each host. `directory` is the one given to jax.profiler, or any on the way down
/// its plugins/profile/DATE.
std::vector<Path> xspacesIn(const Path& directory);

/// How well a directory suits being read as one XSpace.
Fit fitOfProfileFolder(const Path& directory);

} // namespace ks
