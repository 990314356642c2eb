// rocprofv3's database.

#include "model/core/text/pattern.h"
#include "model/core/text/text.h"
#include "model/io/native_tracks.h"
#include "model/io/sqlite/schemas.h"
#include "model/io/torch/nvtx_operators.h"

#include <algorithm>

namespace ks {
namespace {

using Row = Database::Row;

class RocpdReader {
public:
    explicit RocpdReader(Database& database) : m_database(database) {}

    TraceBuilder read() && {
        const std::size_t work = m_database.expect("rocpd_kernel_dispatch") + m_database.expect("rocpd_memory_copy");
        m_builder.reserve(work, m_database.expect("rocpd_region"), 0);
        readTables();
        readTimesAndTracks();
        readKernels();
        readCopies();
        readRegions();
        m_database.conclude(
            m_builder, "this rocpd database has no kernels or calls; give rocprofv3 --kernel-trace or --runtime-trace");
        return std::move(m_builder);
    }

private:
    /// Ids hold within one recording, and a database may join several. Each row's first column names its own.
    std::int64_t keyOf(const Row& row, int column) {
        constexpr int kIdBits = 44;
        const auto recording =
            static_cast<std::uint64_t>(m_recordings.try_emplace(row.text(0), m_recordings.size()).first->second);
        return static_cast<std::int64_t>((recording << kIdBits) ^ static_cast<std::uint64_t>(row.integer(column, -1)));
    }

    void readTables() {
        const auto readTexts = [&](const char* table, const char* column, Database::Strings& texts) {
            m_database.forEachRow(table, {"guid", "id", column}, [&](const Row& row) {
                m_database.keep((texts[keyOf(row, 1)] = row.text(2)).size());
            });
        };
        readTexts("rocpd_string", "string", m_strings);
        readTexts("rocpd_info_kernel_symbol", "display_name", m_kernels);
        m_database.forEachRow(
            "rocpd_info_agent", {"guid", "id", "type", "type_index", "product_name", "extdata"}, [&](const Row& row) {
                static const Pattern units(R"("cu_count":\s*(\d{1,6}))");
                m_database.keep(0);
                if (row.text(2) != "GPU") return;
                const int id = m_gpus[keyOf(row, 1)] = deviceId(row.integer(3));
                m_builder.addDevice(
                    {id, row.text(4), "", {.multiprocessors = std::stoi('0' + units.capture(row.text(5)))}});
            });
        m_database.forEachRow("rocpd_event", {"guid", "id", "stack_id", "extdata"}, [&](const Row& row) {
            static const Pattern message(R"x("message":\s*"((?:[^"\\]|\\.)*)")x");
            m_database.keep(0);
            if (row.integer(2) != 0) m_launchIds[keyOf(row, 1)] = row.integer(2);
            if (const std::string text = message.capture(row.text(3)); !text.empty())
                m_database.keep((m_messages[keyOf(row, 1)] = text).size());
        });
    }

    std::optional<std::int64_t> launchOf(const Row& row, int column) {
        const auto found = m_launchIds.find(keyOf(row, column));
        return found != m_launchIds.end() ? std::optional(found->second) : std::nullopt;
    }

    std::optional<int> gpuOf(std::int64_t agent) const {
        const auto found = m_gpus.find(agent);
        return found != m_gpus.end() ? std::optional(found->second) : std::nullopt;
    }

    /// Where an event ran.
    struct Place {
        std::int64_t process = 0, thread = 0, stream = 0, queue = 0;
        std::int64_t agentId = 0, agent = 0; ///< As the file has it, and as a key.
    };

    // Schema 3 has an event's times and place in its own row. Schema 4 refers to them in two other tables.
#define KS_PLACE_COLUMNS "guid", "pid", "tid", "stream_id", "queue_id", "agent_id"
#define KS_EVENT_COLUMNS KS_PLACE_COLUMNS, "track_id", "start", "end", "start_id", "end_id", "event_id"
    enum Column { kTrack = 6, kStart, kEnd, kStartId, kEndId, kEvent, kOwn };

    void readTimesAndTracks() {
        m_database.forEachRow("rocpd_timestamp", {"guid", "id", "value"}, [&](const Row& row) {
            m_database.keep(0);
            m_timesNs[keyOf(row, 1)] = row[2];
        });
        m_database.forEachRow("rocpd_track", {KS_PLACE_COLUMNS, "id"}, [&](const Row& row) {
            m_database.keep(sizeof(Place));
            m_places[keyOf(row, kTrack)] = placeIn(row);
        });
    }

    Place placeIn(const Row& row) {
        return {.process = row.integer(1),
                .thread = row.integer(2),
                .stream = row.integer(3),
                .queue = row.integer(4),
                .agentId = row.integer(5),
                .agent = keyOf(row, 5)};
    }

    Place placeOf(const Row& row) {
        const auto found = row[kTrack] ? m_places.find(keyOf(row, kTrack)) : m_places.end();
        return found != m_places.end() ? found->second : placeIn(row);
    }

    std::optional<TimeRange> timeOf(const Row& row) {
        const auto referred = [&](int column) {
            const auto found = m_timesNs.find(keyOf(row, column));
            return found != m_timesNs.end() ? found->second : std::nullopt;
        };
        if (row[kStartId]) return m_builder.timeOfRecord(referred(kStartId), referred(kEndId));
        return m_builder.timeOfRecord(row[kStart], row[kEnd]);
    }

    void readKernels() {
        m_database.forEachRow(
            "rocpd_kernel_dispatch",
            {KS_EVENT_COLUMNS, "kernel_id", "group_segment_size", "workgroup_size_x", "workgroup_size_y",
             "workgroup_size_z", "grid_size_x", "grid_size_y", "grid_size_z"},
            [&](const Row& row) {
                enum { kKernel = kOwn, kSharedBytes, kBlock, kGrid = kBlock + 3 };
                const auto range = timeOf(row);
                if (!range) return;
                const Place place = placeOf(row);
                TraceBuilder::GpuWork work{gpuOf(place.agent).value_or(deviceId(place.agentId)),
                                           launchOf(row, kEvent),
                                           {.sharedBytes = extentOf(row.integer(kSharedBytes, -1))}};
                for (int axis = 0; axis < 3; ++axis)
                    setAxisByThreads(work.geometry, axis, row.integer(kBlock + axis), row.integer(kGrid + axis));
                const TrackId track = m_tracks.streamOrQueue(place.process, work.device, place.stream, place.queue);
                m_builder.addKernel({track, *range, m_database.nameIn(m_kernels, keyOf(row, kKernel))}, work);
            });
    }

    void readCopies() {
        m_database.forEachRow(
            "rocpd_memory_copy", {KS_EVENT_COLUMNS, "dst_agent_id", "src_agent_id", "name_id", "size"},
            [&](const Row& row) {
                enum { kTarget = kOwn, kSource, kName, kBytes };
                const auto range = timeOf(row);
                if (!range) return;
                const Place place = placeOf(row);
                const int device = gpuOf(keyOf(row, kTarget)).value_or(gpuOf(keyOf(row, kSource)).value_or(0));
                m_builder.addGpuWork(Role::Memcpy,
                                     {m_tracks.stream(place.process, device, place.stream), *range,
                                      copyName(m_database.nameIn(m_strings, keyOf(row, kName)))},
                                     {.device = device, .launchId = launchOf(row, kEvent), .bytes = row[kBytes]});
            });
    }

    void readRegions() {
        m_database.forEachRow("rocpd_region", {KS_EVENT_COLUMNS, "name_id"}, [&](const Row& row) {
            const auto range = timeOf(row);
            if (!range) return;
            const Place place = placeOf(row);
            const auto message = m_messages.find(keyOf(row, kEvent));
            const TraceBuilder::Slice slice{
                m_tracks.thread(place.process, place.thread), *range,
                message != m_messages.end() ? message->second : m_database.nameIn(m_strings, keyOf(row, kOwn))};
            if (message == m_messages.end() && (slice.name.starts_with("hip") || slice.name.starts_with("hsa_")))
                m_builder.addCall(slice, launchOf(row, kEvent));
            else
                m_builder.add(slice, roleOfTorchRange(slice.name));
        });
    }

    Database& m_database;
    TraceBuilder m_builder{Origin{.name = "rocprofv3", .mayHoldJob = true}};
    NativeTracks m_tracks{m_builder};
    std::map<std::string, std::size_t> m_recordings;
    Database::Strings m_strings, m_kernels, m_messages;
    std::unordered_map<std::int64_t, std::int64_t> m_launchIds;
    std::map<std::int64_t, int> m_gpus;
    std::unordered_map<std::int64_t, std::optional<std::int64_t>> m_timesNs;
    std::unordered_map<std::int64_t, Place> m_places;
};

} // namespace

TraceBuilder readRocpd(Database& database) { return RocpdReader(database).read(); }

} // namespace ks
