#pragma once

#include "model/interpretation/interpretation.h"
#include "profiler/record/program_ender.h"
#include "profiler/record/recording.h"

#include <atomic>
#include <thread>

namespace ks {

/// The main phase's whole steps.
std::vector<std::size_t> mainStepsOf(const Interpretation& meaning);
/// Those of them since code was last loaded.
std::vector<std::size_t> steadyStepsOf(const Interpretation& meaning);
/// From the first of some steps to the end of the last.
std::int64_t spanNsOf(const Interpretation& meaning, const std::vector<std::size_t>& steps);
/// Whether those, which are not none, go on for too long to be autotuning.
bool lastsLongEnough(const Interpretation& meaning, const std::vector<std::size_t>& steady);

/// Where a recording can end, once it holds the steady steps that were asked for; nothing until then. With counters it
/// goes on until a step has been sampled, or for ten seconds more.
std::optional<RecordingEnd> endAfterSteps(const Interpretation& meaning, const RecordRequest& request);

/// Reads a recording as it grows, until it holds the steady steps that were asked for.
class StepReader {
public:
    /// What comes before `beginNs` does not count.
    StepReader(RecordRequest request, Path parts, std::int64_t beginNs = 0);

    /// Call it many times a second.
    bool areEnough();
    /// Nothing until there are enough.
    std::optional<RecordingEnd> end() const { return m_isEnough ? m_end : std::nullopt; }
    /// Of the largest part: as it was once there were enough, or else as it is. Null if there is none. It reads no
    /// more.
    std::shared_ptr<const Interpretation> lastReading();

private:
    void read(const std::stop_token& stop);
    void readUntilEnough(const std::stop_token& stop);

    RecordRequest m_request;
    Path m_parts;
    std::int64_t m_beginNs;
    std::shared_ptr<const Interpretation> m_reading;
    std::optional<RecordingEnd> m_end;
    std::atomic<bool> m_isEnough = false; ///< From then on, the two above are not written.
    std::jthread m_thread;
};

/// Ends a recorded program when it has run the steps that were asked for.
class StepWatch {
public:
    /// Make it before the program starts.
    StepWatch(const RecordRequest& request, const Path& parts, ProgramEnder& ender);

    /// Call it many times a second.
    void supervise(Subprocess& program);
    /// Set if this ended the program.
    std::optional<RecordingEnd> end() const { return m_hasEnded ? m_steps.end() : std::nullopt; }

private:
    StepReader m_steps;
    ProgramEnder& m_ender;
    bool m_isWanted, m_hasEnded = false;
};

} // namespace ks
