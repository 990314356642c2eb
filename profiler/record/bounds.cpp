#include "profiler/record/bounds.h"

#include "model/core/system/byte_source.h"
#include "model/core/text/json.h"
#include "profiler/record/part_format.h"
#include "profiler/record/part_lines.h"

#include <algorithm>

namespace ks {
namespace {

std::int64_t startOfLine(std::string_view line) { return part::timeIn(line, R"(,"ts":)").value_or(0); }

std::int64_t correlationOfLine(std::string_view line) {
    return parseScaled(part::valueIn(line, R"("correlation":)"), 0).value_or(INT64_MAX);
}

/// When the last work began that a process had launched by a time. It numbers its calls in order.
std::int64_t lastWorkLaunchedBy(const Path& file, std::int64_t hostNs) {
    std::int64_t lastCall = -1, lastNs = hostNs;
    forEachLineOfPart(file, [&](std::string_view line) {
        if (part::isCall(line) && startOfLine(line) <= hostNs) lastCall = std::max(lastCall, correlationOfLine(line));
    });
    forEachLineOfPart(file, [&](std::string_view line) {
        if (part::isWork(line) && correlationOfLine(line) <= lastCall) lastNs = std::max(lastNs, startOfLine(line));
    });
    return lastNs;
}

} // namespace

void forEachLineOfPart(const Path& part, const std::function<void(std::string_view)>& visit,
                       const std::function<void()>& afterBlock) {
    constexpr std::size_t kReadBytes = 1 << 20;
    const auto source = fileSource(part);
    std::string text;
    for (std::size_t count = kReadBytes; count == kReadBytes;) {
        const std::size_t kept = text.size();
        text.resize(kept + kReadBytes);
        count = source->read(&text[kept], kReadBytes);
        text.resize(kept + count);
        std::size_t begin = 0;
        for (std::size_t end = 0; (end = text.find('\n', begin)) != std::string::npos; begin = end + 1)
            visit(std::string_view(text).substr(begin, end - begin));
        text.erase(0, begin);
        if (afterBlock) afterBlock();
    }
    if (Json::accept(text)) visit(text); // Unless a kill cut it short.
}

std::vector<Path> partsNamed(const Path& parts, std::string_view prefix) {
    std::vector<Path> files(std::filesystem::directory_iterator(parts), {});
    std::erase_if(files, [&](const Path& file) { return !file.filename().string().starts_with(prefix); });
    std::ranges::sort(files);
    return files;
}

std::optional<RecordingEnd> boundsOfRecording(const Path& parts, bool countsProfilerCalls) {
    std::vector<Path> files = partsNamed(parts, part::kMarksPrefix);
    if (countsProfilerCalls) std::ranges::copy(partsNamed(parts, part::kPartPrefix), std::back_inserter(files));
    std::int64_t firstStartNs = INT64_MAX, endNs = 0;
    for (const Path& file : files) {
        std::int64_t lastStartNs = -1, lastStopNs = -1;
        forEachLineOfPart(file, [&](std::string_view line) {
            if (line.starts_with(part::kStartMark) || part::isCallEndingIn(line, "ProfilerStart")) {
                firstStartNs = std::min(firstStartNs, startOfLine(line));
                lastStartNs = std::max(lastStartNs, startOfLine(line));
            } else if (line.starts_with(part::kStopMark) || part::isCallEndingIn(line, "ProfilerStop")) {
                lastStopNs = std::max(lastStopNs, startOfLine(line));
            }
        });
        endNs = std::max(endNs, lastStartNs > lastStopNs ? INT64_MAX : lastStopNs);
    }
    if (firstStartNs == INT64_MAX) return std::nullopt;
    RecordingEnd bounds{.hostNs = endNs, .deviceNs = endNs, .beginNs = firstStartNs};
    for (const Path& file : partsNamed(parts, part::kPartPrefix))
        bounds.deviceNs = std::max(bounds.deviceNs, lastWorkLaunchedBy(file, endNs));
    return bounds;
}

} // namespace ks
