#pragma once

#include <string>

namespace ks {

/// "NVRTC 13.0", or why it cannot be loaded.
std::string describeNvrtc();

/// The symbol of `entry` in what compileCuda() returned: mangled, unless the kernel is extern "C".
std::string loweredName(const std::string& binary, const std::string& entry);

} // namespace ks
