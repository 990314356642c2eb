#pragma once

#include "model/core/system/subprocess.h"
#include "profiler/optimize/pace.h"
#include "profiler/optimize/ranks.h"
#include "profiler/record/program_ender.h"
#include "profiler/record/recording.h"

#include <stop_token>

namespace ks {

/// One run of the user's command under the recorder, which can be held at a step's end. It gets no input.
/// Whatever waits throws Cancelled, and Error if the command fails. Destroying it ends the command.
class LiveProgram {
public:
    using Printer = std::function<void(std::string_view bytes)>;
    struct Start {
        std::vector<std::string> environment;
        Json opening = {{"do", "run"}};
    };
    /// Its files go under `place`.
    LiveProgram(const RecordRequest& request, const Path& place, Start start, std::stop_token stop, Printer print);
    ~LiveProgram();

    const Path& parts() const { return m_parts; }
    Ranks& ranks() { return *m_ranks; }
    /// The present, as its trace counts.
    std::int64_t nowNs() const;

    /// False if the command ended, or the time ran out, before `isDone` held.
    bool await(const std::function<bool()>& isDone, double seconds = INFINITY);
    bool hasEnded() const { return m_hasEnded; }
    /// It ends the command at once, or with no limit on steps waits for its end.
    void finish();

    /// The order that holds each rank once it has made `steps` of them.
    static Json holdingAfter(const Pace& pace, std::size_t steps);
    /// Notes that `count` ranks are held at one place, if they have answered so.
    bool takeHold(std::size_t count);
    /// Holds every rank before the same step, as soon as that can be done. False if it cannot.
    bool hold(const Pace& pace);

    // These are for a program that is held. Those that answer false have lost it.
    bool isHeld() const { return m_hold.has_value(); }
    std::size_t launchesAtHold() const { return m_hold->launches; }
    /// Whether a rank that is not held may soon give up waiting for these.
    bool isHeldTooLong() const;
    /// Waits for every rank's answer.
    bool ask(const Json& order);
    bool askFirst(Json order);
    bool runSteps(const Pace& pace, std::size_t steps, double extraSeconds);
    void letRun();

private:
    struct Hold {
        std::size_t ranks = 0, launches = 0;
        double timeoutSeconds = INFINITY;
        Stopwatch since;
    };
    void pump();
    void end();
    bool awaitAnswers(std::size_t count);

    const bool m_runsToItsEnd;
    const std::stop_token m_stop;
    const Printer m_print;
    const TemporaryDirectory m_scratch;
    const Path m_parts;
    const std::chrono::system_clock::time_point m_start = std::chrono::system_clock::now();
    ProgramEnder m_ender;
    std::optional<Ranks> m_ranks;
    std::optional<Subprocess> m_process;
    std::optional<Hold> m_hold;
    bool m_hasEnded = false;
};

} // namespace ks
