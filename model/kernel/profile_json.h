#pragma once

#include "model/core/text/json.h"
#include "model/kernel/kernel_profile.h"

namespace ks {

/// As a run keeps it, and as the engine sends it.
Json profileAsJson(const KernelProfile& profile);
/// Throws Error if it is malformed.
KernelProfile profileFromJson(const Json& json);

} // namespace ks
