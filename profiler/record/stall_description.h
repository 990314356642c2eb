#pragma once

#include "model/core/system/files.h"
#include "model/kernel/kernel_profile.h"

namespace ks {

/// Joins the samples of stalls in a recording's parts with the binaries there. A kernel that was launched but has no
/// samples gets what its binary tells.
std::vector<KernelProfile> profilesInParts(const Path& parts);

} // namespace ks
