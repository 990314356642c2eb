#include "profiler/watch/process_stream.h"

#include "model/core/text/json.h"
#include "model/core/text/text.h"
#include "profiler/record/part_format.h"
#include "profiler/record/part_lines.h"

#include <algorithm>
#include <cmath>

namespace ks {
namespace {

constexpr std::string_view kSampleLine = R"({"ph":"M","name":"kernelscope:stack_samples")";

TimeRange rangeOfLine(std::string_view line, std::int64_t startNs) {
    return {startNs, startNs + std::max<std::int64_t>(0, part::timeIn(line, R"(,"dur":)").value_or(0))};
}

} // namespace

void ProcessStream::feed(std::string_view bytes) {
    constexpr std::size_t kLongestLine = 1'000'000;
    m_unfinished += bytes;
    std::size_t begin = 0;
    for (std::size_t end = 0; (end = m_unfinished.find('\n', begin)) != std::string::npos; begin = end + 1)
        addLine(std::string_view(m_unfinished).substr(begin, end + 1 - begin));
    m_unfinished.erase(0, m_unfinished.size() - begin > kLongestLine ? std::string::npos : begin);
}

void ProcessStream::addLine(std::string_view line) {
    constexpr std::size_t kChunkBytes = 1 << 18;
    constexpr std::int64_t kWindowsApartNs = 5'000'000;
    if (!line.starts_with('{')) return;
    const std::optional<std::int64_t> startNs = part::timeIn(line, R"(,"ts":)");
    if (!startNs) return addLasting(line);
    const TimeRange range = rangeOfLine(line, *startNs);
    if (range.endNs > m_latestNs) std::tie(m_latestNs, m_sinceLatest) = std::pair(range.endNs, Stopwatch());
    if (m_chunks.empty() || m_chunks.back().text.size() + line.size() > kChunkBytes)
        m_chunks.emplace_back().text.reserve(kChunkBytes);
    m_chunks.back().text += line;
    m_chunks.back().latestNs = std::max(m_chunks.back().latestNs, range.endNs);
    m_bytes += line.size();

    if (part::isWork(line)) return addWork(line, range);
    if (part::isCall(line) || line.starts_with(part::kStartMark) || line.starts_with(part::kStopMark))
        return addCall(line, *startNs);
    if (line.starts_with(kSampleLine)) {
        m_samples.push_back({range, std::string(line.substr(line.rfind('{')))});
    } else if (line.starts_with(part::kResumingMark)) {
        m_resumedNs = *startNs;
        cutter.resumeAt(*startNs);
    } else if (line.starts_with(R"({"ph":"C")")) {
        if (m_lastCounterNs < 0 || *startNs > m_lastCounterNs + kWindowsApartNs) m_counterWindows.push_back(*startNs);
        m_lastCounterNs = std::max(m_lastCounterNs, *startNs);
    } else if (line.starts_with(R"({"ph":"i","s":"t","cat":"cpu_instant_event","name":"[memory]")")) {
        m_allocations.emplace(*startNs, parseScaled(part::valueIn(line, R"(,"Bytes":)"), 0).value_or(0));
    }
}

/// Names of processes and threads, devices, and what the recorder could not do: every capture needs them.
void ProcessStream::addLasting(std::string_view line) {
    constexpr std::size_t kMostLastingBytes = 1'000'000;
    if (m_processId.empty()) m_processId = part::valueIn(line, R"(,"pid":)");
    if (contains(line, part::kStatusEvent) && contains(line, R"("problem":)")) {
        const Json status = Json::parse(line.substr(0, line.rfind('}') + 1), nullptr, false);
        m_problem = status.is_object() ? status.value("/args/problem"_json_pointer, "") : "";
        close();
    }
    const bool isCount =
        contains(line, part::kStatusEvent) && !contains(line, R"("properties":)") && !contains(line, R"("no_)");
    if (!isCount && m_lasting.size() < kMostLastingBytes) m_lasting += line;
}

void ProcessStream::addWork(std::string_view line, TimeRange range) {
    constexpr std::string_view kName = R"("name":")";
    const std::size_t begin = line.find(kName) + kName.size();
    const std::string_view name = line.substr(begin, line.find(R"(","pid":)", begin) - begin);
    const std::size_t grid = line.find(R"("grid":)", begin + name.size());
    const std::string_view extents =
        grid != std::string_view::npos ? line.substr(grid, line.find(']', grid) - grid) : "";
    const std::hash<std::string_view> hash;
    cutter.add({range, hash(name), hash(name) * (hash(extents) | 1)});
    m_lastWorkNs = std::max(m_lastWorkNs, range.endNs);
    m_sinceWork = {};
}

void ProcessStream::addCall(std::string_view line, std::int64_t timeNs) {
    using enum Call::Kind;
    const auto stack = [&] { return parseScaled(part::valueIn(line, R"("stack":)"), 0).value_or(kNoStack); };
    if (line.starts_with(part::kStartMark) || part::isCallEndingIn(line, "ProfilerStart"))
        m_calls.push_back({ProfilerStart, timeNs, stack()});
    if (line.starts_with(part::kStopMark) || part::isCallEndingIn(line, "ProfilerStop"))
        m_calls.push_back({ProfilerStop, timeNs, stack()});
    if (contains(line, part::kOutOfMemoryArgument)) m_calls.push_back({OutOfMemory, timeNs, stack()});
}

std::int64_t ProcessStream::nowNs() const {
    return m_latestNs + (m_isClosed ? 0 : std::llround(1e9 * m_sinceLatest.seconds()));
}

std::int64_t ProcessStream::settledNs() const {
    constexpr std::int64_t kDisorderNs = 100'000'000; // The records of several streams come a few flushes apart.
    constexpr double kQuietSeconds = 0.3;
    const bool isQuiet = m_sinceWork.seconds() > kQuietSeconds || m_latestNs > m_lastWorkNs + 10 * kDisorderNs;
    return m_isClosed || isQuiet ? INT64_MAX : m_lastWorkNs - kDisorderNs;
}

std::int64_t ProcessStream::firstCounterSince(std::int64_t timeNs) const {
    const auto found = std::ranges::lower_bound(m_counterWindows, timeNs);
    return found != m_counterWindows.end() ? *found : -1;
}

std::int64_t ProcessStream::memoryBytesAt(std::int64_t timeNs) {
    for (auto first = m_allocations.begin(); first != m_allocations.end() && first->first <= timeNs;
         first = m_allocations.erase(first))
        m_memoryBytes = std::max<std::int64_t>(0, m_memoryBytes + first->second);
    return m_memoryBytes;
}

std::string ProcessStream::mainSampleIn(TimeRange range) const {
    std::map<std::string_view, std::int64_t> times;
    for (const Sample& sample : m_samples) {
        const std::int64_t ns =
            std::min(range.endNs, sample.range.endNs) - std::max(range.beginNs, sample.range.beginNs);
        if (ns > 0) times[sample.what] += ns;
    }
    const auto most = std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; });
    return most != times.end() ? std::string(most->first) : "";
}

std::string ProcessStream::textOf(TimeRange range) const {
    std::string text = "[\n" + m_lasting;
    for (const Chunk& chunk : m_chunks) {
        if (chunk.latestNs < range.beginNs) continue;
        for (const std::string_view line : split(chunk.text, '\n')) {
            const std::optional<std::int64_t> startNs = part::timeIn(line, R"(,"ts":)");
            if (startNs >= range.beginNs && startNs <= range.endNs) (text += line) += '\n';
        }
    }
    return text;
}

void ProcessStream::forgetBefore(std::int64_t timeNs, std::size_t mostBytes) {
    std::int64_t forgottenNs = -1;
    m_isFull = m_isFull || m_bytes > mostBytes;
    for (; m_chunks.size() > 1 && (m_chunks.front().latestNs < timeNs || m_bytes > mostBytes); m_chunks.pop_front()) {
        m_bytes -= m_chunks.front().text.size();
        forgottenNs = m_chunks.front().latestNs;
    }
    while (!m_samples.empty() && m_samples.front().range.endNs <= forgottenNs) m_samples.pop_front();
    while (!m_counterWindows.empty() && m_counterWindows.front() <= forgottenNs) m_counterWindows.pop_front();
    if (!cutter.marker()) memoryBytesAt(forgottenNs);
}

} // namespace ks
