#pragma once

#include "model/core/system/locations.h"
#include "profiler/watch/captures.h"
#include "profiler/watch/program_marks.h"
#include "profiler/watch/tracing_turns.h"
#include "profiler/watch/watch_directory.h"
#include "profiler/watch/watch_socket.h"

#include <thread>

namespace ks {

struct WatchRequest {
    RecordRequest recording;
    Path directory;
    double mostGigabytes = 1;
    double share = 1; ///< Of the time, to trace.
    bool tracesGraphNodes = false;
};

/// Follows a program's recorders on a thread of its own, keeps a row for each step, and saves what stands out.
class Watcher {
public:
    /// Throws Error, or DeviceError if the recorder is missing. `say` gets a line for the user, on any thread.
    Watcher(const WatchRequest& request, std::function<void(const std::string&)> say);

    /// For the program.
    const std::vector<std::string>& environment() const { return m_environment; }
    /// Call it once the program has ended.
    void finish(int waitStatus);

private:
    /// A time that is to be saved, once the records of all of it have come.
    struct Moment {
        enum class Kind : std::uint8_t { Slow, Hang, OutOfMemory, Marked };
        Kind kind;
        int process = 0;
        TimeRange range;
        SlowSteps slow;
        StackId stack = kNoStack;
        Stopwatch waiting;
    };
    /// Of `kernelscope capture`.
    struct Request {
        int connection = 0;
        std::size_t steps = 0;
        std::int64_t sinceNs = 0;
        Stopwatch waiting;
    };

    void run(const std::stop_token& stop);
    void receive(int connection, std::string_view bytes);
    void attend();
    void learnLoop(WatchedProcess& process);
    void sayDrag(double share);
    void cutSteps(int id, WatchedProcess& process);
    void extendMoment(int id, const std::optional<SlowSteps>& run);
    void noteCalls(int id, WatchedProcess& process);
    void noteFailedAllocations(int id, WatchedProcess& process);
    void noteSilence(int id, WatchedProcess& process);
    void schedule(Moment moment);
    bool isDue(const Moment& moment) const;
    void takeTurns();
    void forgetOldRecords();

    void save(const Moment& moment);
    void savePause(const Moment& moment);
    /// True once it is answered.
    bool serve(const Request& request);
    /// Moves `trace` into the directory, and tells the user.
    WatchEvent keep(const std::string& key, WatchEvent event, const WatchedProcess& process, std::int64_t timeNs,
                    const Path& trace);
    void askForCounters() const;
    /// Tells the recorders something.
    void setFile(const char* name, bool isThere) const;
    WatchedProcess* leadingProcess();

    std::function<void(const std::string&)> m_say;
    TemporaryDirectory m_parts{roomyDirectory()};
    std::vector<std::string> m_environment;
    WatchSocket m_socket;
    WatchDirectory m_directory;
    CaptureMaker m_captures;
    const bool m_wantsCounters;
    bool m_hasSaidDrag = false;
    TracingTurns m_turns;
    Stopwatch m_sinceStart, m_sinceTraced; ///< The second is restarted all through a pause.

    std::map<int, WatchedProcess> m_processes; ///< By connection.
    ProgramMarks m_marks;
    std::int64_t m_processCount = 0, m_askedCount = 0;
    std::vector<Moment> m_moments;
    std::vector<Request> m_requests;
    std::map<int, std::int64_t> m_markedSinceNs; ///< By process, between its calls of the profiler's start and stop.
    /// By a pause's main sample, what an earlier one like it turned out to be: an event's key, or empty for a wait.
    std::map<std::string, std::string> m_knownPauses;
    std::jthread m_thread;
};

} // namespace ks
