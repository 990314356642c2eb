#pragma once

#include "model/trace/trace.h"

#include <string>

namespace ks {

// The names that GPU runtimes and frameworks give things, whichever profiler passes them on. Analysis sees only what
// is made of them here.

Kind kindOf(Role role, std::string_view name);

/// By the name of a device, or of a call into its runtime.
Vendor vendorOf(std::string_view name);

/// What a program is written in, as far as advice depends on that.
enum class Framework : std::uint8_t { Unknown, PyTorch, Jax, CuPy, Numba, Cuda };
/// Unknown unless it is one of a framework's own kernels.
Framework frameworkOfKernel(std::string_view name);

/// ROCm and ONNX Runtime file their copies as kernels.
Role roleOfFiledKernel(std::string_view name);

CopyRoute routeOf(std::string_view copyName);
bool isPageable(std::string_view copyName);

/// The first letters of the hash by which a range of the kind RunsCompiledGraph is named; empty if it has none.
std::string compiledGraphId(std::string_view rangeName);

/// An operator's arguments that name the file of its generated kernel, and that hold its stack in traces of 2021.
constexpr std::string_view kGeneratedFileArgument = "kernel_file", kCallStackArgument = "Call stack";

} // namespace ks
