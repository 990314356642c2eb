#pragma once

#include <string>
#include <string_view>

namespace ks {

/// A kernel's name as people would say it: demangled, without its return type, namespaces and parameters, and with
/// the template argument that tells what a generic kernel does. "elementwise_kernel<GeluCUDAKernelImpl, bf16>".
std::string shortName(std::string_view name);

/// The name itself unless it is a mangled C++ symbol.
std::string demangled(const std::string& symbol);

} // namespace ks
