#pragma once

#include "model/core/interner.h"
#include "model/trace/argument_store.h"
#include "model/trace/notes.h"

#include <map>
#include <optional>

namespace ks {

enum class TrackKind : std::uint32_t { Thread, Stream, StreamMarkers, Async, Counter };

/// Ids are text, because files give numbers of any width, or strings.
struct TrackKey {
    StringId process = kEmptyString;
    StringId thread = kEmptyString; ///< For an async or counter track, its name.
    TrackKind kind = TrackKind::Thread;
};

/// Events as a reader found them: in file order, not yet paired, classified or linked. A reader fills one per chunk
/// and appends them in order; assembleTrace() does the rest.
struct RawTrace {
    /// One half of a begin/end pair.
    struct Edge {
        std::uint64_t key; ///< Names an async operation; 0 on a thread, whose track is the key.
        EventId event;
        bool begins;
    };
    struct Tag {
        std::int64_t value;
        EventId event;
    };
    struct DeviceArguments {
        std::int64_t bytes = -1;
        EventId event = 0;
        std::uint32_t geometry = 0;
        std::int32_t device = -1;
        StringId taskType = kEmptyString;
    };
    /// Inductor's kernel_num_gb and kernel_flop. Negative is unknown.
    struct StatedWork {
        std::int64_t bytes = -1;
        double flops = -1;
        EventId event = 0;
    };
    /// The arguments that isOperatorFact() names, as one JSON object.
    struct Facts {
        EventId event;
        StringId json;
    };
    enum class FlowPhase : std::uint8_t { Start, Step, EndInside, EndBefore };
    struct FlowPoint {
        std::uint64_t key;
        std::int64_t timeNs;
        TrackId track;
        FlowPhase phase;
    };
    struct CounterPoint {
        std::int64_t timeNs;
        double value;
        TrackId track;
    };
    enum class LabelKind : std::uint8_t { ProcessName, ProcessLabel, ProcessOrder, ThreadName, ThreadOrder };
    struct Label {
        TrackId track;
        LabelKind kind;
        StringId text;
    };

    StringPool strings;
    Interner<TrackKey> tracks;
    Interner<Geometry> geometries;
    EventColumns events;
    ArgumentStore arguments;
    std::vector<Edge> edges;
    std::vector<Tag> correlations;
    std::vector<Tag> externalIds;
    std::vector<Tag> stepNumbers;
    std::vector<DeviceArguments> deviceArguments;
    std::vector<StatedWork> statedWork;
    std::vector<Facts> facts;
    std::vector<FlowPoint> flowPoints;
    std::vector<CounterPoint> counterPoints;
    std::vector<Label> labels;

    FaultTally faults;
    FilePlace end;               ///< Events of every phase, and lines, read so far.
    std::size_t knownEvents = 0; ///< Those with a phase that the format defines.

    // Of the whole file; append() leaves these alone.
    std::map<int, std::string> deviceNames;
    std::optional<int> rank, worldSize;
    std::vector<Note> notes;
    std::string dialect;        ///< Set by a reader that has given the events their roles itself.
    bool stepsOnDevice = false; ///< The steps were drawn round the GPU events, which have no launches.

    EventId addEvent(std::int64_t startNs, std::int64_t durationNs, StringId name, StringId category, TrackId track,
                     Role role);

    void append(RawTrace&& batch);

    /// Makes room for `factor` times the present contents, so that columns are not copied as they grow.
    void reserveFor(double factor);

    /// Throws Error if the trace is past a limit.
    void checkLimits(std::size_t memoryLimitBytes) const;
};

} // namespace ks
