// Nsight Systems' SQLite export.

#include "model/core/text/pattern.h"
#include "model/core/text/text.h"
#include "model/io/chrome/kineto_operands.h"
#include "model/io/native_tracks.h"
#include "model/io/nsight/nsys_samples.h"
#include "model/io/reported_losses.h"
#include "model/io/sqlite/schemas.h"
#include "model/io/torch/nvtx_operators.h"

#include <algorithm>
#include <set>

namespace ks {
namespace {

using Row = Database::Row;
std::string activityTable(std::string_view kind) { return fmt::format("CUPTI_ACTIVITY_KIND_{}", kind); }

std::int64_t processOf(std::int64_t globalId) { return globalId >> 24 & 0xFFFFFF; }
std::int64_t threadOf(std::int64_t globalId) { return globalId & 0xFFFFFF; }

/// As nvidia-smi writes it. Empty for the zeroes of a report that hides it.
std::string uuidOf(const std::string& text) {
    if (text.find_first_not_of("0-") == std::string::npos) return {};
    return text.starts_with("GPU-") || text.starts_with("MIG-") ? text : "GPU-" + text;
}

std::string nameOfCopy(std::int64_t kind, std::int64_t source, std::int64_t target) {
    constexpr const char* kRoutes[] = {"Unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD",
                                       "DtoA",    "DtoD", "HtoH", "PtoP", "HtoD", "DtoH", "DtoD"};
    constexpr const char* kMemories[] = {"Pageable", "Pinned",        "Device",        "Array",
                                         "Managed",  "Device Static", "Managed Static"};
    const auto of = [](const auto& names, std::int64_t index) {
        return index >= 0 && index < std::ssize(names) ? names[index] : "Unknown";
    };
    return fmt::format("Memcpy {} ({} -> {})", of(kRoutes, kind), of(kMemories, source), of(kMemories, target));
}

/// NCCL's own range round a call, whose payload is there where the export has JSON.
std::optional<Collective> collectiveOf(std::string_view name, const std::string& payload) {
    static const Pattern call("^nccl(AllReduce|AllGather|ReduceScatter|Broadcast|Reduce)$"),
        bytes(R"(size \[bytes\]"\s*:\s*(\d+))"), group(R"(communicator ID"\s*:\s*"?(\w+))");
    const std::string operation = name.starts_with("nccl") ? lowercase(call.capture(name)) : "";
    if (operation.empty()) return std::nullopt;
    // A gather's and a scatter's size is one rank's part, and the range does not say how many ranks there are.
    const bool isWhole = operation != "allgather" && operation != "reducescatter";
    return Collective{operation, group.capture(payload), 0,
                      isWhole ? parseNumber(bytes.capture(payload)) : std::nullopt};
}

class NsightReader {
public:
    explicit NsightReader(Database& database) : m_database(database) {}

    TraceBuilder read() && {
        std::size_t work = 0;
        for (const char* kind : {"KERNEL", "MEMCPY", "MEMSET", "GRAPH_TRACE"})
            work += m_database.expect(activityTable(kind));
        const std::size_t calls = m_database.expect(activityTable("RUNTIME"));
        m_builder.reserve(work, calls, m_database.expect("NVTX_EVENTS"));
        m_database.expect("GPU_METRICS");
        m_database.forEachRow("StringIds", {"id", "value"}, [&](const Row& row) {
            m_database.keep((m_strings[row.integer(0)] = row.text(1)).size());
        });
        readDevices();
        readKernels();
        readOtherWork();
        readCalls();
        readAwaitedEvents();
        readRanges();
        readMetrics();
        readNames();
        readDiagnostics();
        m_database.conclude(
            m_builder,
            "this Nsight Systems database has no CUDA or NVTX events; record with `nsys profile --trace cuda,nvtx`");
        return std::move(m_builder);
    }

private:
    void readDevices() {
        std::map<std::string, int> byUuid;
        m_database.forEachRow(
            "TARGET_INFO_GPU",
            {"id", "name", "computeMajor", "computeMinor", "smCount", "totalMemory", "memoryBandwidth", "uuid"},
            [&](const Row& row) {
                const Hardware hardware{row[2] ? fmt::format("{}.{}", row.integer(2), row.integer(3)) : "",
                                        std::max(0, extentOf(row.integer(4))), row.real(5), row.real(6) / 1e9};
                const int id = deviceId(row.integer(0));
                if (!m_peaksGbps.emplace(id, trueGbps(hardware, row.text(1))).second) return;
                m_builder.addDevice({id, row.text(1), "", hardware, uuidOf(row.text(7))});
                byUuid[uuidOf(row.text(7))] = id;
            });
        byUuid.erase("");
        // An event has its process's own ordinal, which CUDA_VISIBLE_DEVICES changes.
        m_database.forEachRow("TARGET_INFO_CUDA_DEVICE", {"pid", "cudaId", "gpuId", "uuid"}, [&](const Row& row) {
            m_database.keep(0);
            const std::pair ordinal(row.integer(0), row.integer(1));
            if (const auto known = byUuid.find(uuidOf(row.text(3))); known != byUuid.end())
                m_gpuOfOrdinal[ordinal] = known->second;
            else if (row[2])
                m_gpuOfOrdinal[ordinal] = deviceId(row.integer(2));
        });
    }

    void readDiagnostics() {
        constexpr std::int64_t kWarning = 2, kError = 3;
        // It warns of each kind of event that a process merely does not have, and that is no loss.
        static const Pattern noneToCollect(R"(^No .* events collected)");
        ReportedLosses losses;
        m_database.forEachRow("DIAGNOSTIC_EVENT", {"severity", "text"}, [&](const Row& row) {
            const std::string text = row.text(1);
            if ((row[0] == kWarning || row[0] == kError) && !noneToCollect.foundIn(text)) losses.add(text);
        });
        losses.addNotesTo(m_builder, "Nsight Systems");
    }

    /// A row's first six columns are the same for all GPU work.
    void addWork(const Row& row, Role role, std::string_view name, TraceBuilder::GpuWork work) {
        const auto range = timeOf(row);
        if (!range) return;
        const std::int64_t process = processOf(row.integer(2));
        const auto gpu = m_gpuOfOrdinal.find({process, row.integer(3)});
        work.device = gpu != m_gpuOfOrdinal.end() ? gpu->second : deviceId(row.integer(3));
        work.launchId = row[5];
        m_builder.addGpuWork(role, {m_tracks.stream(process, work.device, row.integer(4)), *range, name}, work);
    }

#define KS_WORK_COLUMNS "start", "end", "globalPid", "deviceId", "streamId", "correlationId"

    void readKernels() {
        m_database.forEachRow(
            activityTable("KERNEL"),
            {KS_WORK_COLUMNS, "demangledName", "shortName", "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ",
             "registersPerThread", "staticSharedMemory", "dynamicSharedMemory"},
            [&](const Row& row) {
                const auto at = [&](int column, int unknown = 0) { return extentOf(row.integer(column, unknown)); };
                const std::optional<std::int64_t> name = row[6];
                addWork(row, Role::Kernel, m_database.nameIn(m_strings, name ? *name : row.integer(7, -1)),
                        {.geometry = {{at(8), at(9), at(10)},
                                      {at(11), at(12), at(13)},
                                      at(14, -1),
                                      extentOf(std::int64_t{at(15, -1)} + at(16))}});
            });
    }

    void readOtherWork() {
        m_database.forEachRow(
            activityTable("MEMCPY"), {KS_WORK_COLUMNS, "bytes", "copyKind", "srcKind", "dstKind"}, [&](const Row& row) {
                addWork(row, Role::Memcpy, nameOfCopy(row.integer(7), row.integer(8, -1), row.integer(9, -1)),
                        {.bytes = row[6]});
            });
        m_database.forEachRow(activityTable("MEMSET"), {KS_WORK_COLUMNS, "bytes"}, [&](const Row& row) {
            addWork(row, Role::Memset, "Memset (Device)", {.bytes = row[6]});
        });
        std::size_t graphs = 0;
        m_database.forEachRow(activityTable("GRAPH_TRACE"), {KS_WORK_COLUMNS, "graphId"}, [&](const Row& row) {
            addWork(row, Role::Kernel, fmt::format("CUDA graph {}", extentOf(row.integer(6))), {});
            ++graphs;
        });
        if (graphs > 0)
            m_builder.addNote({"whole_graphs",
                               fmt::format("{} recorded whole, and counted as busy time. To see the kernels inside, "
                                           "give nsys --cuda-graph-trace=node.",
                                           counted(graphs, "graph launch") + (graphs == 1 ? " was" : " were")),
                               graphs});
    }

    void readCalls() {
        bool hasCalls = false;
        m_database.forEachRow(
            activityTable("RUNTIME"), {"start", "end", "globalTid", "correlationId", "nameId"}, [&](const Row& row) {
                const auto range = timeOf(row);
                if (!range) return;
                const std::string_view versioned = m_database.nameIn(m_strings, row.integer(4)); // "cudaMemcpy_v3020".
                hasCalls = true;
                const std::string_view name = versioned.substr(0, versioned.find('_'));
                const EventId call = m_builder.addCall({trackOf(row.integer(2)), *range, name}, row[3]);
                if (name.ends_with("StreamWaitEvent"))
                    m_streamWaits[{processOf(row.integer(2)), row.integer(3)}] = call;
            });
        m_database.forEachRow(activityTable("SYNCHRONIZATION"), {KS_WORK_COLUMNS, "syncType"}, [&](const Row& row) {
            // The calls say the same, where the report has them.
            constexpr const char* kCalls[] = {"cudaEventSynchronize", "cudaStreamWaitEvent", "cudaStreamSynchronize",
                                              "cudaDeviceSynchronize"};
            const std::int64_t type = row.integer(6);
            const auto range = !hasCalls && type >= 1 && type <= std::ssize(kCalls) ? timeOf(row) : std::nullopt;
            if (range) m_builder.addCall({trackOf(row.integer(2)), *range, kCalls[type - 1]});
        });
    }

    /// A stream waits for the last recording of its event before the call. Calls are numbered in their order.
    void readAwaitedEvents() {
        if (m_streamWaits.empty()) return;
        std::map<std::array<std::int64_t, 3>, std::int64_t> streamOfRecording; // By process, event and call.
        const std::initializer_list<std::string_view> columns{"globalPid", "eventId", "correlationId", "streamId"};
        const auto keyOf = [](const Row& row) {
            return std::array{processOf(row.integer(0)), row.integer(1, -1), row.integer(2)};
        };
        m_database.forEachRow(activityTable("CUDA_EVENT"), columns, [&](const Row& row) {
            m_database.keep(0);
            streamOfRecording[keyOf(row)] = row.integer(3);
        });
        m_database.forEachRow(activityTable("SYNCHRONIZATION"), columns, [&](const Row& row) {
            const auto [process, event, callId] = keyOf(row);
            const auto call = m_streamWaits.find({process, callId});
            const auto after = streamOfRecording.lower_bound(keyOf(row));
            if (call == m_streamWaits.end() || after == streamOfRecording.begin()) return;
            const auto& [recording, stream] = *std::prev(after);
            if (recording[0] == process && recording[1] == event)
                m_builder.addWait({recording[2], row.integer(3), stream, call->second});
        });
    }

    void readRanges() {
        constexpr std::int64_t kMark = 34, kPushed = 59, kStarted = 60, kNewDomain = 75;
        NsightSamples samples(m_database, m_strings, m_builder);
        std::set<std::pair<std::int64_t, std::int64_t>> samplersDomains; // By process.
        const auto visit = [&](const Row& row) {
            const std::int64_t type = row.integer(3, kPushed);
            const std::pair domain(processOf(row.integer(2)), row.integer(7));
            if (type == kNewDomain && row.text(4) == NsightSamples::kDomain) samplersDomains.insert(domain);
            if (type != kMark && type != kPushed && type != kStarted) return;
            // A range that was still open has no end.
            const auto range = m_builder.timeOfRecord(
                row[0], type == kMark ? row[0] : row.integer(1, std::max(m_lastNs, row.integer(0))));
            if (!range) return;
            const TrackId thread = trackOf(row.integer(2));
            if (samplersDomains.contains(domain)) return samples.add(thread, range->beginNs, row.text(6));
            const std::string text = row[5] ? std::string(m_database.nameIn(m_strings, row.integer(5))) : row.text(4);
            const TraceBuilder::Slice slice{thread, *range, text};
            if (type == kMark)
                m_builder.add(slice, Role::Instant);
            else if (auto collective = collectiveOf(text, row.text(6)))
                m_builder.addOperator(slice, {.collective = std::move(collective)});
            else
                addRange(slice);
        };
        m_database.forEachRow(
            "NVTX_EVENTS", {"start", "end", "globalTid", "eventType", "text", "textId", "jsonText", "domainId"}, visit);
        samples.finish();
    }

    void addRange(TraceBuilder::Slice slice) {
        const std::optional<NvtxOperator> call = NvtxOperator::parse(slice.name);
        const std::string sizes = call ? call->arguments() : "", arguments = sizes.empty() ? "" : '{' + sizes + '}';
        if (call) std::tie(slice.name, slice.arguments) = std::pair(call->name, std::string_view(arguments));
        if (!call || call->role != Role::Operator) {
            m_builder.add(slice, call ? call->role : Role::Annotation);
            return;
        }
        Operands operands = arguments.empty() ? Operands() : readKinetoOperands(arguments);
        if (slice.name.starts_with("nccl:")) operands.collective = {std::string(split(slice.name, ':').back())};
        m_builder.addOperator(slice, std::move(operands));
    }

    void readMetrics() {
        static const std::map<std::string, MetricId, std::less<>> known = {
            {"DRAM Read Bandwidth", kReadBytes},
            {"DRAM Read Throughput", kReadBytes},
            {"DRAM Write Bandwidth", kWriteBytes},
            {"DRAM Write Throughput", kWriteBytes},
            {"Tensor Active", kTensorPercent},
            {"SMs Active", kSmPercent},
            {"SM Active", kSmPercent},
            {"SM Issue", kIssuePercent},
            {"Compute Warps in Flight", kOccupancyPercent},
            {"Compute Warps In Flight", kOccupancyPercent},
            {"GPC Clock Frequency", kClockMhz}};
        struct Counter {
            TrackId track;
            double scale;
        };
        std::map<std::pair<std::int64_t, std::int64_t>, Counter> counters;
        std::set<std::pair<int, MetricId>> seen;
        m_database.forEachRow("TARGET_INFO_GPU_METRICS", {"typeId", "metricId", "metricName"}, [&](const Row& row) {
            const std::string name = row.text(2);
            const auto metric = known.find(trimmed(split(name, '[').front()));
            const int device = deviceId(row.integer(0) & 0xFF);
            if (metric == known.end() || contains(name, "[Avg") || !seen.emplace(device, metric->second).second) return;
            // Bandwidths are percents of the peak, and clocks are in Hz whatever their name says.
            const bool isTraffic = allMetrics()[metric->second].unit == Format::Bytes;
            const double scale = isTraffic ? m_peaksGbps[device] / 100 : allMetrics()[metric->second].sampledScale;
            counters[{row.integer(0), row.integer(1)}] = {
                m_builder.sampledTrack(device, scale > 0 ? std::optional(metric->second) : std::nullopt, name),
                scale > 0 ? scale : 1};
        });
        m_database.forEachRow("GPU_METRICS", {"typeId", "metricId", "timestamp", "value"}, [&](const Row& row) {
            const auto counter = counters.find({row.integer(0), row.integer(1)});
            const auto time = counter != counters.end() ? m_builder.timeOfRecord(row[2], row[2]) : std::nullopt;
            if (!time) return;
            // A clock over 2.147 GHz wraps round to a negative number.
            constexpr double kWrap = 4294967296, kLargest = 1e12;
            const double value = row[3] ? row.real(3) : -1;
            m_builder.addSample(counter->second.track,
                                {time->beginNs, std::clamp(value < -1 ? value + kWrap : value, -1.0, kLargest) *
                                                    counter->second.scale});
        });
    }

    void readNames() {
        std::map<std::int64_t, TrackId> processes;
        for (const auto& [globalId, track] : m_threads) processes[processOf(globalId)] = track;
        m_database.forEachRow("PROCESSES", {"pid", "name"}, [&](const Row& row) {
            if (auto process = processes.extract(row.integer(0))) m_builder.nameProcess(process.mapped(), row.text(1));
        });
        m_database.forEachRow("ThreadNames", {"globalTid", "nameId"}, [&](const Row& row) {
            if (auto thread = m_threads.extract(row.integer(0)))
                m_builder.nameThread(thread.mapped(),
                                     fmt::format("{} {}", textOf(m_strings, row.integer(1)), threadOf(thread.key())));
        });
    }

    TrackId trackOf(std::int64_t globalId) {
        const auto [entry, isNew] = m_threads.try_emplace(globalId);
        if (isNew) entry->second = m_tracks.thread(processOf(globalId), threadOf(globalId));
        return entry->second;
    }

    std::optional<TimeRange> timeOf(const Row& row) {
        const auto range = m_builder.timeOfRecord(row[0], row[1]);
        if (range) m_lastNs = std::max(m_lastNs, range->endNs);
        return range;
    }

    Database& m_database;
    TraceBuilder m_builder{Origin{.name = "Nsight Systems",
                                  .howToRecordShapes = "give nsys --gpu-metrics-devices=all to measure them instead",
                                  .mayHoldJob = true}};
    NativeTracks m_tracks{m_builder};
    Database::Strings m_strings;
    std::map<int, double> m_peaksGbps;
    std::map<std::pair<std::int64_t, std::int64_t>, int> m_gpuOfOrdinal; ///< By process and ordinal.
    std::map<std::int64_t, TrackId> m_threads;
    std::map<std::pair<std::int64_t, std::int64_t>, EventId> m_streamWaits; ///< By process and launch id.
    std::int64_t m_lastNs = 0;
};

} // namespace

TraceBuilder readNsightDatabase(Database& database) { return NsightReader(database).read(); }

} // namespace ks
