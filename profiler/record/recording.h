#pragma once

#include "model/core/system/files.h"
#include "model/trace/notes.h"

#include <optional>
#include <set>
#include <vector>

namespace ks {

struct Trace;

/// How much of the program's source a trace holds, beside paths and hashes.
enum class HeldSource : std::uint8_t { None, Lines, Files };

struct RecordRequest {
    std::vector<std::string> command;
    std::string directory; ///< Where it runs; empty for here.
    double delaySeconds = 0;
    std::optional<double> durationSeconds;
    std::vector<std::string> metrics;       ///< CUPTI's names of the counters to sample.
    std::vector<std::string> neededMetrics; ///< Those of them without which it fails.
    double intervalUs = 0;                  ///< 0 lets the recorder choose.
    bool recordsOperators = false;
    bool recordsStacks = true;
    bool samplesStalls = false;
    bool isBoundedByProfilerCalls = false; ///< cudaProfilerStart and Stop.
    HeldSource source = HeldSource::Lines;
    /// If it has any, the command runs under Nsight Compute with these options, and what is written is that report.
    std::vector<std::string> ncuOptions;
    std::size_t steadySteps = 0;  ///< After this many the program is ended; 0 for never.
    bool keepsLaterSteps = false; ///< Those that ran before the program could be ended.
    /// The kernels of a step, if an earlier run has shown them. Steps with just these cannot be autotuning.
    std::set<std::string, std::less<>> knownLoop;
};

/// The library that is loaded into a recorded program. Throws DeviceError.
Path locateRecorder();

/// CUPTI's names for what the user calls l2, pcie, clocks or by CUPTI's own names. Throws Error.
std::vector<std::string> countersNamed(const std::vector<std::string>& words);
/// Those that give bandwidth, which is what counters are chiefly for, and then `more`.
std::vector<std::string> bandwidthCountersWith(const std::vector<std::string>& more);
/// Those, and then the other usual ones. Where not all fit, the later are left out.
std::vector<std::string> countersWith(const std::vector<std::string>& more = {});

/// Where a recording is cut: the host's events after the first time, and the devices' after the second.
struct RecordingEnd {
    std::int64_t hostNs = 0, deviceNs = 0;
    std::int64_t beginNs = 0; ///< For a capture, where its parts begin; or where the program began it.
};

/// The variables that make a command record itself into `parts`. Throws DeviceError if the library is missing,
/// or counters that it needs.
std::vector<std::string> recordingEnvironment(const RecordRequest& request, const Path& parts);

/// Throws Error if `trace` cannot be written, is a file that the command names, or holds anything but a trace.
void claimTrace(const Path& trace, const RecordRequest& request);

/// A new directory beside `trace`, for its parts. It stays, with readable parts, if this process is killed.
Path makePartsDirectory(const Path& trace);

struct Recorded {
    std::size_t processes = 0;
    std::size_t gpuEvents = 0;
    bool isWritten = true;
    std::size_t samples = 0;
    std::vector<Note> notes; ///< Dropped records and the like. The trace carries them too.
};

/// Joins the parts into one trace, then removes them. Throws Error, and then leaves them. A recording with no GPU work
/// replaces no earlier file.
Recorded mergeParts(const Path& parts, const Path& trace, const RecordRequest& request, std::vector<Note> notes = {},
                    std::optional<RecordingEnd> end = {});

/// The same, but the parts stay, and may still grow. With a `span`, what comes before its beginning is left out too.
Recorded copyParts(const Path& parts, const Path& trace, const RecordRequest& request,
                   std::optional<RecordingEnd> span);

/// The command line that a recording was made of. Empty for another trace, and for a line too long to be kept whole.
std::string commandOf(const Trace& trace);

} // namespace ks
