#include "model/io/cache/trace_cache.h"

#include "model/core/hash.h"
#include "model/core/locations.h"
#include "model/core/text.h"
#include "model/io/cache/column_file.h"

#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace ks {
namespace {

std::size_t limitBytes() {
    constexpr double kUsualMegabytes = 8000;
    return static_cast<std::size_t>(
        1e6 * std::clamp(parseNumber(environment("KERNELSCOPE_TRACE_CACHE_MB")).value_or(kUsualMegabytes), 0.0, 1e12));
}

std::string identityOf(const struct stat& file) {
    return fmt::format("{} {} {}.{}", file.st_ino, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

/// Of the file, and of the build that reads it, since a later one may read it better. Nothing for a pipe.
std::optional<std::uint64_t> stampOf(const Path& path) {
    constexpr off_t kSamples = 32;
    struct stat trace = {}, program = {};
    if (stat(path.c_str(), &trace) != 0 || !S_ISREG(trace.st_mode) ||
        stat((programDirectory() / "kernelscope").c_str(), &program) != 0)
        return std::nullopt;
    std::uint64_t stamp = hash64(KERNELSCOPE_VERSION " " + identityOf(program) + ' ' + identityOf(trace));
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    char block[4096];
    const off_t last = std::max<off_t>(0, trace.st_size - std::ssize(block));
    for (off_t sample = 0; sample <= kSamples; ++sample) {
        const ssize_t count = pread(file.get(), block, sizeof block, last * sample / kSamples);
        if (count < 0) return std::nullopt;
        stamp = hash64({block, static_cast<std::size_t>(count)}, stamp);
    }
    return stamp;
}

/// The first column gathers all the small values.
class Writer {
public:
    template <class... Values>
    void operator()(const Values&... values) {
        (add(values), ...);
    }
    template <class T>
    void resize(const std::vector<T>& list) {
        add(list.size());
    }
    template <class T>
    void part(std::span<const T> span, const Flat<T>& whole) {
        (*this)(span.empty() ? 0 : span.data() - whole.data(), span.size());
    }

    std::vector<std::string_view> columns() {
        m_columns.front() = m_small;
        return m_columns;
    }

private:
    template <class T>
    void add(const Flat<T>& column) {
        m_columns.emplace_back(reinterpret_cast<const char*>(column.data()), column.size() * sizeof(T));
    }
    template <class T>
        requires std::is_trivially_copyable_v<T>
    void add(const T& value) {
        m_small.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
    void add(const std::string& text) {
        add(text.size());
        m_small += text;
    }

    std::string m_small;
    std::vector<std::string_view> m_columns{1};
};

/// It checks nothing: the entry's hash shows that it is what this build's Writer wrote.
class Reader {
public:
    explicit Reader(std::span<const std::string_view> columns)
        : m_small(columns.front()), m_next(columns.begin() + 1) {}

    template <class... Values>
    void operator()(Values&... values) {
        (take(values), ...);
    }
    template <class T>
    void resize(std::vector<T>& list) {
        list.resize(takeSize());
    }
    template <class T>
    void part(std::span<const T>& span, const Flat<T>& whole) {
        const std::size_t first = takeSize();
        span = std::span(whole).subspan(first, takeSize());
    }

private:
    template <class T>
    void take(Flat<T>& column) {
        column = borrowed<T>(m_next->data(), m_next->size() / sizeof(T));
        ++m_next;
    }
    template <class T>
        requires std::is_trivially_copyable_v<T>
    void take(T& value) {
        m_small.remove_prefix(m_small.copy(reinterpret_cast<char*>(&value), sizeof value));
    }
    void take(std::string& text) {
        const std::size_t size = takeSize();
        text = m_small.substr(0, size);
        m_small.remove_prefix(size);
    }
    std::size_t takeSize() {
        std::size_t size = 0;
        take(size);
        return size;
    }

    std::string_view m_small;
    std::span<const std::string_view>::iterator m_next;
};

// Each structured binding names every member, so that one added later cannot be forgotten here.
template <class Archive>
void transfer(Archive& archive, Trace& trace) {
    [[maybe_unused]] auto& [mapping, source, origin, eventsInFile, strings, events, parents, arguments, pairedEnds,
                            geometries, operands, eventOperands, statedWork, readings, allocations, tracks, trackOrder,
                            trackEvents, samples, flows, devices, gpuEvents, hasLaunches, hasOperators, lostLaunches,
                            hasRoundedTimes, vendor, rank, worldSize, extent, activity, notes] = trace;
    auto& [name, shownAs, howToRecordShapes, timesKernelsAlone, hasNoTimes, isChromeTrace, mayHoldJob,
           drawsStepsOnDevice] = origin;
    auto& [startNs, durationNs, eventName, category, eventTrack, role, eventKind] = events;
    archive(name, shownAs, howToRecordShapes, timesKernelsAlone, hasNoTimes, isChromeTrace, mayHoldJob,
            drawsStepsOnDevice);
    archive(startNs, durationNs, eventName, category, eventTrack, role, eventKind);
    archive(parents, pairedEnds, eventOperands, statedWork, readings, allocations, trackEvents, samples, flows,
            gpuEvents);
    archive(eventsInFile, hasLaunches, hasOperators, hasRoundedTimes, vendor, rank, worldSize, extent, activity);
    strings.forColumns(archive);
    arguments.forColumns(archive);
    geometries.forColumns(archive);
    operands.forColumns(archive);

    for (std::vector<std::uint32_t>* ids : {&trackOrder, &lostLaunches}) {
        archive.resize(*ids);
        for (std::uint32_t& id : *ids) archive(id);
    }
    archive.resize(notes);
    for (auto& [kind, message, count, first] : notes) archive(kind, message, count, first);
    archive.resize(devices);
    for (auto& [id, deviceName, host, hardware] : devices) {
        auto& [compute, multiprocessors, memoryBytes, gbps] = hardware;
        archive(id, deviceName, host, compute, multiprocessors, memoryBytes, gbps);
    }
    archive.resize(tracks);
    for (auto& [kind, sampling, processId, threadId, labels, process, trackName, ownEvents, ownSamples] : tracks) {
        auto& [processName, processLabel, threadName, processOrder, threadOrder] = labels;
        archive(kind, sampling, processId, threadId, process, trackName, processName, processLabel, threadName,
                processOrder, threadOrder);
        archive.part(ownEvents, trackEvents);
        archive.part(ownSamples, samples);
    }
}

} // namespace

CachedTrace::CachedTrace(Path file)
    : m_file(std::move(file)), m_stamp(limitBytes() > 0 ? stampOf(m_file) : std::nullopt) {
    std::error_code ignored;
    if (m_stamp)
        m_entry =
            cacheDirectory() / "traces" / (digest(std::filesystem::canonical(m_file, ignored).string()) + ".columns");
}

std::shared_ptr<const Trace> CachedTrace::find(const Progress& progress) const {
    const std::optional<MappedColumns> mapped = m_stamp ? mapColumnFile(m_entry, *m_stamp, progress) : std::nullopt;
    if (!mapped) return nullptr;
    const auto trace = std::make_shared<Trace>();
    Reader reader(mapped->columns);
    transfer(reader, *trace);
    trace->mapping = mapped->mapping;
    trace->source = m_file;
    return trace;
}

void CachedTrace::store(const std::shared_ptr<const Trace>& trace) const {
    if (!m_stamp || stampOf(m_file) != m_stamp) return;
    const auto held = std::make_shared<std::pair<Writer, std::shared_ptr<const Trace>>>(Writer(), trace);
    Writer& writer = held->first;
    transfer(writer, const_cast<Trace&>(*trace)); // One list of members serves both ways, and this one only reads.
    writeColumnFileAside(m_entry, *m_stamp, {held, writer.columns()}, limitBytes());
}

} // namespace ks
