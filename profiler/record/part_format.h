#pragma once

// What `kernelscope record` and the library that it injects agree on.
//
// Each process that uses CUDA writes DIRECTORY/part-N.json, with the lowest free N. A part is a Chrome trace in the
// array form, one event to a line and never closed, so it can be opened however its process ended. Metadata events
// named kStatusEvent say how the recording went.

#include <cstdint>
#include <string>

namespace ks::part {

constexpr const char* kPartPrefix = "part-";
constexpr const char* kDirectoryVariable = "KERNELSCOPE_RECORD_DIRECTORY";
/// When the command started, by the system's clock. Times in the trace count from it.
constexpr const char* kStartVariable = "KERNELSCOPE_RECORD_START_NS";
constexpr const char* kDelayVariable = "KERNELSCOPE_RECORD_DELAY_NS";
constexpr const char* kDurationVariable = "KERNELSCOPE_RECORD_DURATION_NS";

/// CUPTI's names, with commas between; unset for none.
constexpr const char* kMetricsVariable = "KERNELSCOPE_RECORD_METRICS";
constexpr const char* kIntervalVariable = "KERNELSCOPE_RECORD_INTERVAL_NS";
/// Python then writes DIRECTORY/operators-PID.json too. That is slow, so it pauses while the recorder keeps a file
/// DIRECTORY/steady-PID, as it does while kernels only repeat.
constexpr const char* kOperatorsVariable = "KERNELSCOPE_RECORD_OPERATORS";
/// The path of compiled_lines.py; unset for no stacks. A process then also writes DIRECTORY/frames-N.json, with a JSON
/// array on each line: a frame's id, its caller's, its file, its function and its line.
constexpr const char* kStacksVariable = "KERNELSCOPE_RECORD_STACKS";
constexpr const char* kFramesPrefix = "frames-";
/// Set to sample stalls. A process then writes each binary that it loads to DIRECTORY/binaryFile(), and lines to
/// DIRECTORY/stalls-PID.tsv: the symbol of a kernel that it launched; or that, a round's number, a binary's identity,
/// an offset, a reason and a count.
constexpr const char* kStallsVariable = "KERNELSCOPE_RECORD_STALLS";
constexpr const char* kStallsPrefix = "stalls-";
inline std::string binaryFile(std::uint64_t identity) { return std::to_string(identity) + ".cubin"; }
/// Those frames and stalls, and their source, as events, which are made once the program has ended.
constexpr const char* kCodeFile = "code-0.json";
/// All that a run under Nsight Compute leaves.
constexpr const char* kReportFile = "report.ncu-rep";
/// Set by a watch. A process then sends its part to that socket, and samples counters only while kCountersFile is
/// there.
constexpr const char* kSocketVariable = "KERNELSCOPE_RECORD_SOCKET";
constexpr const char *kSocketFile = "socket", *kCountersFile = "counters";
/// While this file is there, a watched process sends no calls and no work. It marks each time that it resumes.
constexpr const char* kPauseFile = "pause";
constexpr const char* kResumingEvent = "Tracing resumes";
/// Once this file is there, a process records no more.
constexpr const char* kStopFile = "stop";
/// Set to have each launch of a CUDA graph as one kernel, which costs the program far less than its nodes do.
constexpr const char* kWholeGraphsVariable = "KERNELSCOPE_RECORD_WHOLE_GRAPHS";
/// The Python module writes its marks to DIRECTORY/marks-PID.json, or sends them to a watch's socket after the line
/// kMarksGreeting. Each is a line of a part; part_lines.h has how they begin.
constexpr const char *kMarksPrefix = "marks-", *kMarksGreeting = "marks\n";
/// Among the arguments of a call that failed for lack of memory.
constexpr const char* kOutOfMemoryArgument = R"(,"error":"out of memory")";
/// Set where the program is to be ended early. Each process then leaves a gatedMark() in DIRECTORY. While kHoldFile is
/// there, it waits at its next launch, and says so by a heldMark(). Once kLeaseFile is gone, it ends there.
constexpr const char* kLeaseVariable = "KERNELSCOPE_RECORD_LEASE";
constexpr const char *kLeaseFile = "running", *kHoldFile = "hold";
inline std::string gatedMark(int process) { return "gated-" + std::to_string(process); }
inline std::string heldMark(int process) { return "held-" + std::to_string(process); }

/// Its arguments are any of: "dropped" and "unfinished", counts to add up; "problem"; "rival", another profiler;
/// "no_peer_copies"; "no_stacks" or "no_stalls", a sentence; "device" with "name" and "properties"; "sampled_device"
/// with "samples", "lost_samples" or "no_counters"; "ended".
constexpr const char* kStatusEvent = "kernelscope_recorder";
constexpr const char* kLibraryName = "libkernelscope_record.so";

} // namespace ks::part
