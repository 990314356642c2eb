#pragma once

#include "model/core/files.h"

#include <optional>

namespace ks {

enum class FileKind { Trace, Run, Workload };

/// What a path holds, by its first bytes. Anything unknown is tried as a trace, whose reader explains the failure.
FileKind kindOf(const Path& path);

/// For a profiler's file that Kernelscope does not read: what it is, and how to convert it.
std::optional<std::string> conversionAdvice(const std::string& fileName, std::string_view head);

} // namespace ks
