#pragma once

#include "model/core/json.h"
#include "model/trace/assembly/trace_builder.h"

#include <map>
#include <set>

namespace ks {

/// A track event, with its names and its time resolved.
struct TrackEvent {
    enum Type : std::uint8_t { Unknown, Begin, End, Instant, Counter };
    Type type = Unknown;
    std::int64_t timeNs = 0;
    std::uint64_t track = 0;
    std::string name, category;
    Json annotations = Json::object();
    std::optional<std::int64_t> flow;
    double value = 0;
};

/// Puts Perfetto's tracks and events in our own words. GPU work is known by the categories of ROCm's profilers.
class TrackEvents {
public:
    struct Descriptor {
        std::string name, processName;
        std::uint64_t parent = 0;
        std::optional<std::int64_t> process;
    };
    /// A later one adds to an earlier.
    Descriptor& descriptorOf(std::uint64_t track);
    void add(const TrackEvent& event);
    TraceBuilder finish(bool isWhole) &&;

private:
    struct Known : Descriptor {
        TrackId id = 0;
        bool isOnGpu = false;
        std::optional<int> device;
        std::size_t ignoredEnds = 0; ///< Of the events that gave their own.
    };
    Known& trackOf(const TrackEvent& event, bool isGpuWork);
    void addSlice(const TrackEvent& event, Known& track, Role role, TimeRange range);

    TraceBuilder m_builder{Origin{.name = "Perfetto"}};
    std::map<std::uint64_t, Known> m_tracks;
    std::set<int> m_devices;
};

} // namespace ks
