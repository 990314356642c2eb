#include "profiler/watch/captures.h"

#include "profiler/record/code_description.h"
#include "profiler/record/part_format.h"

#include <fmt/core.h>

#include <algorithm>

namespace ks {

std::int64_t WatchedProcess::contextBefore(std::int64_t timeNs) const {
    constexpr std::ptrdiff_t kUsualSteps = 8;
    constexpr std::int64_t kWithoutStepsNs = 2'000'000'000;
    const auto after = std::ranges::upper_bound(lastSteps, timeNs, {}, &TimeRange::endNs);
    if (after == lastSteps.begin()) return timeNs - kWithoutStepsNs;
    return (after - std::min(kUsualSteps, after - lastSteps.begin()))->beginNs;
}

Path CaptureMaker::make(const std::map<int, WatchedProcess>& processes, TimeRange range) {
    namespace fs = std::filesystem;
    const Path parts = m_parts / "capture", trace = m_parts / "capture.json.zst";
    fs::remove_all(parts);
    fs::remove(trace);
    createDirectories(parts);
    for (const auto& [connection, process] : processes)
        writeAtomically(parts / fmt::format("part-{}.json", process.number), process.stream.textOf(range),
                        Durability::SurvivesKill);
    for (const auto& entry : fs::directory_iterator(m_parts)) {
        if (entry.path().filename().string().starts_with(part::kFramesPrefix))
            fs::create_symlink(entry.path(), parts / entry.path().filename());
    }
    describeCode(parts, m_request.source, m_started);
    mergeParts(parts, trace, m_request, {},
               RecordingEnd{range.endNs, range.endNs, std::max<std::int64_t>(0, range.beginNs)});
    return trace;
}

} // namespace ks
