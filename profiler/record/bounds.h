#pragma once

#include "profiler/record/recording.h"

#include <functional>

namespace ks {

/// Calls `visit` with each whole line of a part, and `afterBlock` after each megabyte or so.
void forEachLineOfPart(const Path& part, const std::function<void(std::string_view)>& visit,
                       const std::function<void()>& afterBlock = {});

/// The files in a directory of parts whose names begin so, in order.
std::vector<Path> partsNamed(const Path& parts, std::string_view prefix);

/// What the program asked to have recorded: from its first start to its last stop, in any of its processes, and on the
/// devices until the work that was launched by then is done. A gap between two stretches stays in, since it would
/// otherwise pass for idle time. Nothing if it asked for no start. cudaProfilerStart and Stop count only on request.
std::optional<RecordingEnd> boundsOfRecording(const Path& parts, bool countsProfilerCalls);

} // namespace ks
