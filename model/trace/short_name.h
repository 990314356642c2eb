#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ks {

/// A kernel's name as people would say it: demangled, without its return type, namespaces and parameters, and with
/// the template argument that tells what a generic kernel does. "elementwise_kernel<GeluCUDAKernelImpl, bf16>".
std::string shortName(std::string_view name);

/// The name itself unless it is a mangled C++ symbol.
std::string readableName(const std::string& symbol);

/// The short names of one list. Where those of different kernels would be equal, each also has what tells it apart.
std::vector<std::string> distinctShortNames(const std::vector<std::string_view>& names);

/// The parts of a kernel's name. A name that is not C++ is all function.
struct KernelName {
    std::string scope;     ///< "flashinfer::norm::".
    std::string function;  ///< Where that says nothing, as "kernel" does, also the class that it runs.
    std::string arguments; ///< The names among its template arguments that are neither namespaces nor plain types.
};
KernelName parseKernelName(std::string_view name);

} // namespace ks
