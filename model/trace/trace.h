#pragma once

#include "model/columns/interner.h"
#include "model/trace/argument_store.h"
#include "model/trace/device.h"
#include "model/trace/events.h"
#include "model/trace/notes.h"
#include "model/trace/tables/counter_samples.h"
#include "model/trace/tables/flows.h"
#include "model/trace/tables/gpu_events.h"
#include "model/trace/tables/stated_tables.h"
#include "model/trace/tables/stated_waits.h"
#include "model/trace/tables/stated_work.h"

#include <cmath>
#include <span>
#include <unordered_map>

namespace ks {

enum class TrackKind : std::uint32_t { Thread, Stream, StreamMarkers, Async, Counter };

/// What a file's metadata says of a track.
struct TrackLabels {
    std::string processName;
    std::string processLabel;
    std::string threadName;
    std::optional<double> processOrder;
    std::optional<double> threadOrder;
};

/// A counter of a device's hardware. Each sample holds until the next: a total as its rate in a nanosecond, which for
/// bytes is GB/s; NaN where nothing was sampled.
struct Sampling {
    std::uint16_t device = 0; ///< An index into Trace::devices.
    std::optional<MetricId> metric;
};

struct Track {
    TrackKind kind = TrackKind::Thread;
    std::optional<Sampling> sampling;
    StringId processId = kEmptyString, threadId = kEmptyString; ///< As in the file.
    TrackLabels labels;
    std::string process; ///< As shown.
    std::string name;
    /// Its part of Trace::trackEvents: by start, the longer first. Leaves out hidden events and those that cannot be
    /// placed.
    std::span<const EventId> events;
    std::span<const CounterSample> samples; ///< A counter's part of Trace::samples, by time.
};

enum class Vendor : std::uint8_t { Unknown, Nvidia, Amd, Huawei };

/// Dependent launch lets neighbours on a stream overlap by microseconds; outlasting a successor by this much is a bad
/// record.
constexpr std::int64_t kFarOverrunNs = 100'000;

/// What wrote a trace, and what follows from that.
struct Origin {
    std::string name;
    std::string shownAs = name;
    std::string howToRecordShapes;  ///< Advice; empty if that profiler cannot.
    bool timesKernelsAlone = false; ///< Its launches are laid end to end, so it shows no host and no idle time.
    bool hasNoTimes = false; ///< It has only each kernel's count and total, so its launches are alike, and lie nowhere.
    bool isChromeTrace = false;      ///< Its events' categories and arguments say all that is known of them.
    bool mayHoldJob = false;         ///< Processes that work on different devices are a job's ranks.
    bool drawsStepsOnDevice = false; ///< Its steps surround the GPU events, which have no launches.
    bool isOurRecording = false;
};

/// What a file says, and nothing that we make of it: that is an Interpretation's. Immutable, and shared between
/// threads as shared_ptr<const Trace>.
///
/// All that grows with the number of events is a flat column of plain values, which refer to one another by index. A
/// new kind of row belongs among the StatedTables; any other member needs its line in trace_cache.cpp.
struct Trace {
    Trace() = default;
    Trace(Trace&&) = default; // Not copied, since tracks point into its columns.
    Trace& operator=(Trace&&) = default;

    std::shared_ptr<const void> mapping;     ///< For a trace from the cache, the file that its columns lie in.
    std::optional<std::uint64_t> cacheStamp; ///< For one that the cache keeps: its file as it was read, and this build.

    std::string source;
    Origin origin;
    std::size_t eventsInFile = 0;

    StringPool strings;
    EventColumns events;
    Flat<EventId> parents; ///< The innermost event on the same track that covers each one.
    ArgumentStore arguments;
    Flat<std::pair<EventId, EventId>> pairedEnds; ///< Begin and end, by begin; the end may have arguments too.
    Interner<Geometry> geometries;
    OperandTable operands;

    StatedTables stated;
    Flat<StatedWork> statedWork; ///< Of GPU events, in their order.

    std::vector<Track> tracks;       ///< Indexed by TrackId; some are empty.
    std::vector<TrackId> trackOrder; ///< Those with something to show, top to bottom.
    Flat<EventId> trackEvents;
    Flat<CounterSample> samples;
    Flat<Flow> flows;
    Flat<StatedWait> statedWaits;

    std::vector<Device> devices;
    Flat<GpuEvent> gpuEvents;                       ///< By start.
    bool hasLaunches = false, hasOperators = false; ///< For some GPU event.
    std::vector<EventId> lostLaunches;              ///< Calls whose kernels are not here.
    bool hasRoundedTimes = false; ///< GPU events' starts are too coarse to say when a device was busy.
    Vendor vendor = Vendor::Unknown;
    std::optional<int> rank, worldSize;

    TimeRange extent;   ///< Everything that can be placed.
    TimeRange activity; ///< The same without instants, counters and the profiler's own spans.
    std::vector<Note> notes;

    template <class Row>
    const Flat<Row>& rows() const {
        return stated.of<Row>();
    }
    std::string_view nameOf(EventId id) const { return strings[events.name[id]]; }
    bool isSampledFrame(EventId id) const { return strings[events.category[id]] == kSampledFrameCategory; }
    /// False for the events of a broken recording that all claim time zero.
    bool isPlaced(EventId id) const { return events.startNs[id] >= extent.beginNs; }
    /// `gpu` must be one of gpuEvents itself.
    std::size_t indexOf(const GpuEvent& gpu) const { return &gpu - gpuEvents.data(); }
    OperandsId operandsOf(EventId id) const;
    Metrics metricsOf(EventId id) const;

    /// The number that the file gives a stream; nothing if its id has none.
    std::optional<std::int64_t> streamNumberOf(TrackId track) const;

    /// Null unless `id` is GPU work.
    const GpuEvent* gpuEventOf(EventId id) const;

    /// The innermost event on a track at a time, or kNoEvent.
    EventId eventAt(TrackId track, std::int64_t timeNs) const;

    /// For notes: the event's name and its time as in the file.
    std::string describe(EventId id) const;
};

/// Finds the nearest of an event and its ancestors that has a role, in constant time on average however deep they lie.
class Enclosing {
public:
    Enclosing(const Trace& trace, Role role) : m_trace(trace), m_role(role) {}
    /// kNoEvent if there is none.
    EventId operator()(EventId id);

private:
    const Trace& m_trace;
    Role m_role;
    std::unordered_map<EventId, EventId> m_known;
};

} // namespace ks
