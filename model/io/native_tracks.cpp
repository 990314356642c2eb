#include "model/io/native_tracks.h"

#include "model/core/text/pattern.h"

#include <fmt/core.h>

#include <algorithm>

namespace ks {

TrackId NativeTracks::trackOf(const Key& key) {
    const auto [entry, isNew] = m_tracks.try_emplace(key);
    if (!isNew) return entry->second;
    const auto [process, device, row] = key;
    const std::string launcher = std::to_string(process),
                      group = device == kHost ? launcher : fmt::format("{} of {}", device, process);
    entry->second = m_builder.track(group, std::to_string(row));
    m_builder.setScope(group, launcher);
    if (device != kHost) m_builder.nameProcess(entry->second, fmt::format("GPU {}", device));
    return entry->second;
}

TrackId NativeTracks::streamOrQueue(std::int64_t process, int device, std::int64_t streamId, std::int64_t queue) {
    if (streamId != 0) return stream(process, device, streamId);
    const bool isNew = !m_tracks.contains({process, device, ~queue});
    const TrackId track = stream(process, device, ~queue);
    if (isNew) m_builder.nameThread(track, fmt::format("queue {}", queue));
    return track;
}

int deviceId(std::int64_t number) { return static_cast<int>(std::clamp<std::int64_t>(number, 0, 9999)); }

std::int32_t extentOf(std::int64_t number) {
    return static_cast<std::int32_t>(std::clamp<std::int64_t>(number, -1, INT32_MAX));
}

void setAxisByThreads(Geometry& geometry, int axis, std::int64_t inBlock, std::int64_t inGrid) {
    const std::int64_t block = geometry.block[axis] = extentOf(inBlock);
    geometry.grid[axis] = block > 0 ? extentOf((extentOf(inGrid) + block - 1) / block) : 0;
}

std::string copyName(std::string_view words) {
    static const Pattern route("(H|D)(?:ost|evice)?_?(?:to|2)_?(H|D)", Pattern::Case::Ignored);
    const std::vector<std::string> ends = route.captures(words);
    const auto letterOf = [](const std::string& end) { return end == "h" || end == "H" ? 'H' : 'D'; };
    return ends.empty() ? "Memcpy" : fmt::format("Memcpy {}to{}", letterOf(ends[0]), letterOf(ends[1]));
}

} // namespace ks
