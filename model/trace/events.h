#pragma once

#include "model/core/string_pool.h"

#include <array>
#include <cstdint>
#include <vector>

namespace ks {

/// An index into the event columns, which keep the file's order.
using EventId = std::uint32_t;
constexpr EventId kNoEvent = UINT32_MAX;

using TrackId = std::uint32_t;

/// The one vocabulary that analysis sees, whatever wrote the file. Of two events that cover exactly the same time,
/// the earlier role is the parent.
enum class Role : std::uint8_t {
    Overhead, ///< The profiler's own spans, and summaries drawn as slices.
    Step,
    Annotation,
    Python,
    Operator,
    Slice,
    Launch, ///< Any call into the GPU's runtime or driver.
    Kernel,
    Memcpy,
    Memset,
    Instant,
    Hidden ///< The end of a begin/end pair, or a dropped event.
};

constexpr bool isGpuWork(Role role) { return role == Role::Kernel || role == Role::Memcpy || role == Role::Memset; }

struct TimeRange {
    std::int64_t beginNs = 0;
    std::int64_t endNs = 0;

    std::int64_t lengthNs() const { return endNs - beginNs; }
    bool overlaps(std::int64_t fromNs, std::int64_t toNs) const {
        return fromNs < endNs && (toNs > beginNs || fromNs >= beginNs);
    }
    bool operator==(const TimeRange&) const = default;
};

struct EventColumns {
    std::vector<std::int64_t> startNs;
    std::vector<std::int64_t> durationNs;
    std::vector<StringId> name;
    std::vector<StringId> category; ///< The file's "cat".
    std::vector<TrackId> track;
    std::vector<Role> role;

    EventId size() const { return static_cast<EventId>(startNs.size()); }
    std::int64_t endNs(EventId id) const { return startNs[id] + durationNs[id]; }
    TimeRange range(EventId id) const { return {startNs[id], endNs(id)}; }
};

/// How a kernel was launched. Zero extents and negative sizes are unknown.
struct Geometry {
    std::array<std::int32_t, 3> grid{};
    std::array<std::int32_t, 3> block{};
    std::int32_t registers = -1;
    std::int32_t sharedBytes = -1;
    auto operator<=>(const Geometry&) const = default;
};

} // namespace ks
