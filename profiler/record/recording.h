#pragma once

#include "model/core/files.h"
#include "model/trace/notes.h"

#include <optional>
#include <vector>

namespace ks {

struct RecordRequest {
    std::vector<std::string> command;
    std::string directory; ///< Where it runs; empty for here.
    double delaySeconds = 0;
    std::optional<double> durationSeconds;
};

/// The variables that make a command record itself into `parts`. Throws DeviceError if the library is missing.
std::vector<std::string> recordingEnvironment(const RecordRequest& request, const Path& parts);

/// Throws Error if `trace` cannot be written, or is a file that the command names.
void claimTrace(const Path& trace, const RecordRequest& request);

/// A new directory beside `trace`, for its parts. It stays, with readable parts, if this process is killed.
Path makePartsDirectory(const Path& trace);

struct Recorded {
    std::size_t processes = 0;
    std::size_t gpuEvents = 0;
    bool isWritten = true;
    std::vector<Note> notes; ///< Dropped records and the like. The trace carries them too.
};

/// Joins the parts into one trace, then removes them. Throws Error, and then leaves them. A command that `hasFailed`
/// with no GPU work replaces no earlier file.
Recorded mergeParts(const Path& parts, const Path& trace, const RecordRequest& request, bool hasFailed = false,
                    std::vector<Note> notes = {});

} // namespace ks
