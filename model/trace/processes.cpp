#include "model/trace/processes.h"

#include "model/trace/assembly/trace_builder.h"
#include "model/trace/operations/rows.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace ks {
namespace {

StringId launcherOf(const Trace& trace, const GpuEvent& gpu) {
    return trace.tracks[trace.events.track[gpu.launch]].processId;
}

class Extractor {
public:
    Extractor(const Trace& trace, StringId process)
        : m_trace(trace), m_builder(Origin(trace.origin)), m_tracks(trace.tracks.size()) {
        for (const StatedWait& wait : trace.statedWaits) m_waits[wait.call] = wait;
        std::set<StringId> groups{process};
        for (const GpuEvent& gpu : trace.gpuEvents) {
            if (gpu.launch == kNoEvent || launcherOf(trace, gpu) != process) continue;
            groups.insert(trace.tracks[trace.events.track[gpu.event]].processId);
            if (m_devices.insert(gpu.device).second) m_builder.addDevice(trace.devices[gpu.device]);
        }
        for (const TrackId id : trace.trackOrder) {
            const Track& track = trace.tracks[id];
            if (track.sampling ? m_devices.contains(track.sampling->device) : groups.contains(track.processId))
                addTrack(id);
        }
    }

    TraceBuilder copy(const Progress& progress) && {
        std::vector<EventId> kept;
        for (EventId id = 0; id < m_trace.events.size(); ++id) {
            if (m_tracks[m_trace.events.track[id]] != 0 && m_trace.events.role[id] != Role::Hidden &&
                !m_trace.isSampledFrame(id))
                kept.push_back(id);
        }
        m_trace.arguments.forEach(kept, [&](EventId id, std::string_view arguments) {
            progress.checkCancel();
            addEvent(id, {m_tracks[m_trace.events.track[id]], m_trace.events.range(id), m_trace.nameOf(id), arguments});
            m_builder.countRecord();
        });
        copyStatedRows(kept);
        return std::move(m_builder);
    }

private:
    void addTrack(TrackId id) {
        const Track& track = m_trace.tracks[id];
        const std::string_view process = m_trace.strings[track.processId], thread = m_trace.strings[track.threadId];
        m_tracks[id] = track.sampling ? m_builder.sampledTrack(m_trace.devices[track.sampling->device].id,
                                                               track.sampling->metric, thread)
                       : track.kind == TrackKind::Counter ? m_builder.counterTrack(process, thread)
                                                          : m_builder.track(process, thread);
        m_builder.nameThread(m_tracks[id], track.labels.threadName);
        m_builder.nameProcess(m_tracks[id],
                              track.labels.processLabel.empty() ? track.labels.processName : track.labels.processLabel);
        for (const auto [timeNs, value] : track.samples)
            m_builder.addSample(m_tracks[id], {timeNs, std::isnan(value) ? -1 : value});
    }

    void addEvent(EventId id, const TraceBuilder::Slice& slice) {
        const Role role = m_trace.events.role[id];
        if (const GpuEvent* gpu = m_trace.gpuEventOf(id)) {
            const StatedWork* stated = entryFor(m_trace.statedWork, id);
            m_builder.addGpuWork(role, slice,
                                 {m_trace.devices[gpu->device].id,
                                  gpu->launch != kNoEvent ? std::optional<std::int64_t>(gpu->launch) : std::nullopt,
                                  m_trace.geometries[gpu->geometry],
                                  stated != nullptr ? std::optional(stated->bytes) : std::nullopt});
        } else if (role == Role::Launch) {
            const EventId call = m_builder.addCall(slice, id);
            if (const auto wait = m_waits.find(id); wait != m_waits.end())
                m_builder.addWait({wait->second.record, wait->second.stream, wait->second.awaitedStream, call});
        } else {
            m_builder.add(slice, role);
        }
    }

    /// The builder has numbered the `kept` events in their order.
    void copyStatedRows(const std::vector<EventId>& kept) {
        const RowChoice choice{.hasEvent = [&](EventId id) { return std::ranges::binary_search(kept, id); },
                               .hasTrack = [&](TrackId id) { return m_tracks[id] != 0; }};
        const auto newId = [&](Holds holds, std::uint32_t id) -> std::uint32_t {
            switch (holds) {
            case Holds::Text: return m_builder.intern(m_trace.strings[id]);
            case Holds::Event: return std::ranges::lower_bound(kept, id) - kept.begin();
            case Holds::Track: return m_tracks[id];
            case Holds::Geometry: return m_builder.intern(m_trace.geometries[id]);
            default: return m_builder.intern(m_trace.operands[id]);
            }
        };
        m_trace.stated.forEach([&](const auto& rows) {
            for (auto row : rows) {
                if (!choice.has(row)) continue;
                renumber(row, newId);
                m_builder.addRow(row);
            }
        });
    }

    const Trace& m_trace;
    TraceBuilder m_builder;
    std::vector<TrackId> m_tracks; ///< 0 for one that is left out.
    std::set<std::uint16_t> m_devices;
    std::map<EventId, StatedWait> m_waits; ///< By call.
};

/// The processes that do a real share of the work, in the order of their devices, and those devices.
std::pair<std::vector<StringId>, std::set<std::uint16_t>> workersIn(const Trace& trace) {
    constexpr double kLeastShare = 0.02; // Of the busiest one's GPU time; a launcher or a loader has less.
    std::map<std::pair<std::uint16_t, StringId>, double> timesNs;
    double mostNs = 0;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (gpu.launch != kNoEvent)
            mostNs = std::max(mostNs, timesNs[{gpu.device, launcherOf(trace, gpu)}] +=
                                      static_cast<double>(trace.events.durationNs[gpu.event]));
    }
    std::vector<StringId> ranks;
    std::set<std::uint16_t> devices;
    for (const auto& [key, ns] : timesNs) {
        if (ns < kLeastShare * mostNs || std::ranges::count(ranks, key.second) > 0) continue;
        ranks.push_back(key.second);
        devices.insert(key.first);
    }
    return {ranks, devices};
}

Trace extractProcess(const Trace& trace, const std::vector<StringId>& ranks, std::size_t rank,
                     const Progress& progress) {
    TraceBuilder builder = Extractor(trace, ranks[rank]).copy(progress);
    builder.setRank(static_cast<int>(rank), static_cast<int>(ranks.size()));
    Trace extracted = std::move(builder).finish(progress);
    extracted.source = fmt::format("{}#rank{}", trace.source, rank);
    return extracted;
}

} // namespace

std::vector<StringId> ranksIn(const Trace& trace) {
    if (!trace.origin.mayHoldJob) return {};
    const auto [ranks, devices] = workersIn(trace);
    return devices.size() > 1 ? ranks : std::vector<StringId>();
}

Trace extractRank(const Trace& trace, std::size_t rank, const Progress& progress) {
    const std::vector<StringId> ranks = ranksIn(trace);
    if (rank >= ranks.size()) throw Error("has no rank {}", rank);
    return extractProcess(trace, ranks, rank, progress);
}

std::shared_ptr<const Trace> firstWorkerOf(const std::shared_ptr<const Trace>& trace, const Progress& progress) {
    const std::vector<StringId> workers = workersIn(*trace).first;
    return workers.size() > 1 ? std::make_shared<const Trace>(extractProcess(*trace, workers, 0, progress)) : trace;
}

} // namespace ks
