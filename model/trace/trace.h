#pragma once

#include "model/interpretation/categories.h"
#include "model/interpretation/work/work.h"
#include "model/trace/assembly/raw_trace.h"

#include <span>

namespace ks {

/// What a file's metadata says of a track.
struct TrackLabels {
    std::string processName;
    std::string processLabel;
    std::string threadName;
    std::optional<double> processOrder;
    std::optional<double> threadOrder;
};

struct Track {
    TrackKind kind = TrackKind::Thread;
    StringId processId = kEmptyString, threadId = kEmptyString; ///< As in the file.
    TrackLabels labels;
    std::string process; ///< As shown.
    std::string name;
    /// By start, the longer first. Leaves out hidden events and those that cannot be placed.
    std::vector<EventId> events;

    struct Sample {
        std::int64_t timeNs;
        double value;
    };
    std::vector<Sample> samples; ///< A counter's, by time.
};

struct Device {
    int id = 0;
    std::string name; ///< Empty when the file does not say.
};

constexpr std::int32_t kOutsideSteps = -1;

/// A kernel, copy or memset that ran on a device.
struct GpuEvent {
    std::int64_t bytes = -1; ///< As the file states them, or else as estimated; negative when unknown.
    double flops = -1;
    EventId event = kNoEvent;
    EventId launch = kNoEvent;
    EventId launcher = kNoEvent;       ///< The innermost operator round the launch.
    std::int32_t step = kOutsideSteps; ///< The step that launched it.
    std::uint32_t geometry = 0;
    std::uint16_t device = 0; ///< An index into Trace::devices.
    CategoryId category = 0;
    std::uint32_t work = 0; ///< An index into Trace::works.
    WorkSource source = WorkSource::None;
    Precision precision = Precision::Half;
    bool sharesWork = false; ///< With its operator's other kernels.
};

/// Whether a kernel's name says that it multiplies without the tensor cores.
bool avoidsMatrixUnits(std::string_view kernelName);

/// That of a trace made from Nsight Compute's counters.
constexpr std::string_view kCountersDialect = "Nsight Compute";

struct Step {
    std::string name;
    TimeRange range;
};

struct Flow {
    EventId from;
    EventId to;
};

/// A loaded trace. Immutable, and shared between threads as shared_ptr<const Trace>.
struct Trace {
    std::string source;
    std::string dialect;
    std::size_t eventsInFile = 0;

    StringPool strings;
    EventColumns events;
    std::vector<EventId> parents; ///< The innermost event on the same track that covers each one.
    ArgumentStore arguments;
    std::vector<std::pair<EventId, EventId>> pairedEnds; ///< Begin and end, by begin; the end may have arguments too.
    Interner<Geometry> geometries;

    std::vector<Track> tracks;       ///< Indexed by TrackId; some are empty.
    std::vector<TrackId> trackOrder; ///< Those with something to show, top to bottom.
    std::vector<Flow> flows;

    std::vector<Device> devices;
    std::vector<GpuEvent> gpuEvents; ///< By start.
    std::vector<Step> steps;         ///< By start. A trace that marks none has one, which covers it.
    bool marksSteps = false;
    std::vector<Work> works; ///< The first is for events with no operator.
    std::optional<int> rank, worldSize;
    std::vector<Category> categories;

    TimeRange extent;   ///< Everything that can be placed.
    TimeRange activity; ///< The same without instants, counters and the profiler's own spans.
    std::vector<Note> notes;

    std::string_view nameOf(EventId id) const { return strings[events.name[id]]; }

    /// False for the events of a broken recording that all claim time zero.
    bool isPlaced(EventId id) const { return events.startNs[id] >= extent.beginNs; }

    /// One that categories.json always has.
    CategoryId categoryNamed(std::string_view name) const;
    /// Null unless `id` is GPU work.
    const GpuEvent* gpuEventOf(EventId id) const;

    /// The innermost event on a track at a time, or kNoEvent.
    EventId eventAt(TrackId track, std::int64_t timeNs) const;

    /// The nearest of `id` and its ancestors with this role, or kNoEvent.
    EventId enclosing(EventId id, Role role) const;

    /// For notes: the event's name and its time as in the file.
    std::string describe(EventId id) const;
};

} // namespace ks
