#include "model/cache/trace_cache.h"

#include "model/cache/column_archive.h"

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace ks {

/// A hash of the model's sources, which the build compiles in.
extern const char* const kBuildId;

namespace {

// Each structured binding names every member, so that one added later cannot be forgotten here.
template <class Archive>
void transfer(Archive& archive, Trace& trace) {
    [[maybe_unused]] auto& [mapping, cacheStamp, source, origin, eventsInFile, strings, events, parents, arguments,
                            pairedEnds, geometries, operands, stated, statedWork, tracks, trackOrder, trackEvents,
                            samples, flows, statedWaits, devices, gpuEvents, hasLaunches, hasOperators, lostLaunches,
                            hasRoundedTimes, vendor, rank, worldSize, extent, activity, notes] = trace;
    auto& [name, shownAs, howToRecordShapes, timesKernelsAlone, hasNoTimes, isChromeTrace, mayHoldJob,
           drawsStepsOnDevice, isOurRecording] = origin;
    archive(name, shownAs, howToRecordShapes, timesKernelsAlone, hasNoTimes, isChromeTrace, mayHoldJob,
            drawsStepsOnDevice, isOurRecording);
    forEachMember<EventColumns>([&](auto member) { archive(trace.events.*member.pointer); });
    stated.forEach([&](auto& rows) { archive(rows); });
    archive(parents, pairedEnds, statedWork, trackEvents, samples, flows, statedWaits, gpuEvents);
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
    for (auto& [id, deviceName, host, hardware, uuid] : devices) {
        auto& [compute, multiprocessors, memoryBytes, gbps] = hardware;
        archive(id, deviceName, host, compute, multiprocessors, memoryBytes, gbps, uuid);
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

std::uint64_t layoutOfTraces() {
    ColumnWriter writer;
    Trace empty;
    transfer(writer, empty);
    return writer.layoutHash();
}

/// Of the file, and of the code that reads it, since later code may read it better. Nothing for a pipe.
std::optional<std::uint64_t> stampOf(const Path& path) {
    constexpr off_t kSamples = 32;
    struct stat status = {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    // An edit can put the time of modification back, but not that of the last change.
    std::uint64_t stamp = hash64(fmt::format("{} {} {} {}.{}", kBuildId, status.st_ino, status.st_size,
                                             status.st_ctim.tv_sec, status.st_ctim.tv_nsec),
                                 layoutOfTraces());
    // That clock is coarse.
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    char block[4096];
    const off_t last = std::max<off_t>(0, status.st_size - std::ssize(block));
    for (off_t sample = 0; sample <= kSamples; ++sample) {
        const ssize_t count = pread(file.get(), block, sizeof block, last * sample / kSamples);
        if (count < 0) return std::nullopt;
        stamp = hash64({block, static_cast<std::size_t>(count)}, stamp);
    }
    return stamp;
}

HeldColumns columnsOf(const std::shared_ptr<const Trace>& trace) {
    const auto held = std::make_shared<std::pair<ColumnWriter, std::shared_ptr<const Trace>>>(ColumnWriter(), trace);
    transfer(held->first, const_cast<Trace&>(*trace)); // It only reads.
    return {held, held->first.columns()};
}

ColumnCache::Key keyOf(const Path& file, std::uint64_t stamp, const char* part = "") {
    std::error_code ignored;
    return {digest(std::filesystem::canonical(file, ignored).string()), part, stamp};
}

ColumnCache::Key derivedKeyOf(const Trace& trace, std::string_view basis) {
    return keyOf(trace.source, hash64(basis, trace.cacheStamp.value_or(0)), ".derived");
}

} // namespace

CachedTrace::CachedTrace(ColumnCache* cache, Path file)
    : m_cache(cache), m_file(std::move(file)),
      m_stamp(cache != nullptr && cache->limitBytes() > 0 ? stampOf(m_file) : std::nullopt) {}

Path CachedTrace::entry() const { return m_cache->pathOf(keyOf(m_file, 0)); }

std::shared_ptr<const Trace> CachedTrace::find(const Progress& progress) const try {
    const std::optional<HeldColumns> held = m_stamp ? m_cache->find(keyOf(m_file, *m_stamp), progress) : std::nullopt;
    if (!held) return nullptr;
    const auto trace = std::make_shared<Trace>();
    ColumnReader reader(held->columns);
    transfer(reader, *trace);
    reader.finish();
    trace->mapping = held->owner;
    trace->cacheStamp = m_stamp;
    trace->source = m_file;
    return trace;
} catch (const std::out_of_range&) {
    return nullptr;
}

std::shared_ptr<const Trace> CachedTrace::store(Trace read) const {
    if (m_stamp && stampOf(m_file) == m_stamp) read.cacheStamp = m_stamp;
    auto trace = std::make_shared<const Trace>(std::move(read));
    if (trace->cacheStamp) m_cache->store(keyOf(m_file, *trace->cacheStamp), columnsOf(trace));
    return trace;
}

std::optional<HeldColumns> findDerivedColumns(const ColumnCache& cache, const Trace& trace, std::string_view basis,
                                              const Progress& progress) {
    if (!trace.mapping || !trace.cacheStamp) return std::nullopt;
    return cache.find(derivedKeyOf(trace, basis), progress);
}

void storeDerivedColumns(ColumnCache& cache, const std::shared_ptr<const Trace>& trace, std::string_view basis,
                         HeldColumns derived) {
    // It must not push out the trace that it is of.
    if (trace->cacheStamp && fileBytesOf(columnsOf(trace).columns) + fileBytesOf(derived.columns) <= cache.limitBytes())
        cache.store(derivedKeyOf(*trace, basis), std::move(derived));
}

} // namespace ks
