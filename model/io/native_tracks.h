#pragma once

#include "model/trace/assembly/trace_builder.h"

#include <map>

namespace ks {

/// The tracks of a file that numbers its processes, threads, devices and streams. Launch ids hold within a process.
class NativeTracks {
public:
    explicit NativeTracks(TraceBuilder& builder) : m_builder(builder) {}

    TrackId thread(std::int64_t process, std::int64_t thread) { return trackOf({process, kHost, thread}); }
    TrackId stream(std::int64_t process, int device, std::int64_t stream) { return trackOf({process, device, stream}); }
    /// For ROCm: without HIP's calls every kernel is on stream 0, and only its queue orders it.
    TrackId streamOrQueue(std::int64_t process, int device, std::int64_t streamId, std::int64_t queue);

private:
    static constexpr int kHost = -1;
    using Key = std::tuple<std::int64_t, int, std::int64_t>;
    TrackId trackOf(const Key& key);

    TraceBuilder& m_builder;
    std::map<Key, TrackId> m_tracks;
};

/// Any number as a device's id, or as an extent of a grid.
int deviceId(std::int64_t number);
std::int32_t extentOf(std::int64_t number);
/// For ROCm, whose grids count threads.
void setAxisByThreads(Geometry& geometry, int axis, std::int64_t inBlock, std::int64_t inGrid);

/// As PyTorch's profiler names a copy, from any words that say "host to device" or the like.
std::string copyName(std::string_view words);

} // namespace ks
