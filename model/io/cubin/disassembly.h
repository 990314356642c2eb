#pragma once

#include "model/kernel/kernel_profile.h"

namespace ks {

/// Each instruction with its operands, in order, from the user's own nvdisasm. Empty where there is none, or it fails.
std::vector<std::string> disassemble(const KernelProfile& profile);

} // namespace ks
