#pragma once

#include "profiler/record/recording.h"
#include "profiler/watch/process_stream.h"
#include "profiler/watch/step_judge.h"

#include <future>

namespace ks {

struct WatchedProcess {
    std::int64_t number = 0;
    ProcessStream stream;
    StepJudge judge;
    std::deque<TimeRange> lastSteps;
    std::int64_t stepCount = 0;
    std::optional<std::int64_t> warmSinceNs;           ///< The end of its first few steps.
    std::deque<ProcessStream::Call> failedAllocations; ///< They wait until that is known.
    std::int64_t stepOfLastWait = 0;                   ///< For a request.
    std::int64_t hungSinceNs = -1;                     ///< The last work before a silence that has been dealt with.
    std::int64_t learntAtNs = 0;                       ///< The last work that was looked through for a loop.
    std::future<std::optional<StepMarker>> look;       ///< It takes long, and a recorder must not wait for that.
    double secondsToNextLook = 0;
    Stopwatch sinceLook;

    /// From where a trace has some usual steps before this time.
    std::int64_t contextBefore(std::int64_t timeNs) const;
};

/// Makes ordinary traces of what the watched processes still hold.
class CaptureMaker {
public:
    /// `parts` is where the recorders keep their frames.
    CaptureMaker(RecordRequest request, Path parts) : m_request(std::move(request)), m_parts(std::move(parts)) {}

    /// Of every process, into a file of its own, which lasts until the next call. Throws Error.
    Path make(const std::map<int, WatchedProcess>& processes, TimeRange range);

private:
    RecordRequest m_request;
    Path m_parts;
    std::filesystem::file_time_type m_started = std::filesystem::file_time_type::clock::now();
};

} // namespace ks
