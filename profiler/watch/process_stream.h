#pragma once

#include "model/core/progress.h"
#include "profiler/watch/step_cutter.h"

namespace ks {

/// The part of a trace that one process sends as it runs. It keeps the last of that in full.
class ProcessStream {
public:
    /// A call that a watch acts on.
    struct Call {
        enum class Kind : std::uint8_t { OutOfMemory, ProfilerStart, ProfilerStop };
        Kind kind;
        std::int64_t timeNs = 0;
        StackId stack = kNoStack;
    };

    void feed(std::string_view bytes);
    /// A whole one, with its end.
    void addLine(std::string_view line);
    void close() { m_isClosed = true; }
    bool isClosed() const { return m_isClosed; }

    /// On the trace's clock. It goes on while the process is silent.
    std::int64_t nowNs() const;
    /// Work that began before this has all come.
    std::int64_t settledNs() const;
    /// How far its records have come.
    std::int64_t receivedNs() const { return m_isClosed ? INT64_MAX : m_latestNs; }
    std::int64_t lastWorkNs() const { return m_lastWorkNs; }
    /// When tracing last resumed; 0 if it has never paused.
    std::int64_t resumedNs() const { return m_resumedNs; }
    std::int64_t firstCounterSince(std::int64_t timeNs) const;
    const std::string& processId() const { return m_processId; }
    /// What it had allocated at a time that is no earlier than the last one asked about.
    std::int64_t memoryBytesAt(std::int64_t timeNs);
    /// The stack that most of a time's samples found, with its state: a cheap way to tell like pauses.
    std::string mainSampleIn(TimeRange range) const;
    /// Why its recorder has given up, once. The stream is then closed, since its silence says nothing.
    std::string takeProblem() { return std::exchange(m_problem, {}); }
    /// Whether it has had to forget records for their size.
    bool isFull() const { return m_isFull; }
    std::vector<Call> takeCalls() { return std::exchange(m_calls, {}); }

    /// As a part, with the events that begin in a time.
    std::string textOf(TimeRange range) const;
    /// Keeps what comes after `timeNs`, as far as that fits in `mostBytes`.
    void forgetBefore(std::int64_t timeNs, std::size_t mostBytes);

    StepCutter cutter;

private:
    struct Chunk {
        std::string text;
        std::int64_t latestNs = 0;
    };
    struct Sample {
        TimeRange range;
        std::string what;
    };

    void addLasting(std::string_view line);
    void addWork(std::string_view line, TimeRange range);
    void addCall(std::string_view line, std::int64_t timeNs);

    std::string m_unfinished, m_lasting, m_processId, m_problem;
    std::deque<Chunk> m_chunks;
    std::size_t m_bytes = 0;
    std::deque<Sample> m_samples;
    std::deque<std::int64_t> m_counterWindows;               ///< When each began.
    std::multimap<std::int64_t, std::int64_t> m_allocations; ///< Bytes, by time.
    std::int64_t m_memoryBytes = 0;
    std::vector<Call> m_calls;
    std::int64_t m_latestNs = 0, m_lastWorkNs = 0, m_resumedNs = 0, m_lastCounterNs = -1;
    Stopwatch m_sinceLatest, m_sinceWork;
    bool m_isClosed = false, m_isFull = false;
};

} // namespace ks
