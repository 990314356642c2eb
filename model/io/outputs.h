#pragma once

#include "model/core/system/output_guard.h"

namespace ks {

enum class OutputKind { Trace, Run, HtmlReport, CounterReport, Picture, Tables };

/// Throws Error if `path` holds anything but an earlier output of this kind. A slip of the keyboard must not cost a
/// script or a data set, and no list of a command's inputs can be complete.
void requireReplaceable(const Path& path, OutputKind kind);

/// That, once `guard` has claimed it.
void claimOutput(OutputGuard& guard, const Path& path, OutputKind kind);

} // namespace ks
