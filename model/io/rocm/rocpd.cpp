// rocprofv3's database.

#include "model/core/pattern.h"
#include "model/core/text.h"
#include "model/io/native_tracks.h"
#include "model/io/sqlite/schemas.h"
#include "model/io/torch/nvtx_operators.h"

#include <algorithm>
#include <set>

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

    std::optional<int> gpuOf(const Row& row, int column) {
        const auto found = m_gpus.find(keyOf(row, column));
        return found != m_gpus.end() ? std::optional(found->second) : std::nullopt;
    }

    void readKernels() {
        m_database.forEachRow(
            "rocpd_kernel_dispatch",
            {"guid", "start", "end", "pid", "event_id", "agent_id", "stream_id", "queue_id", "kernel_id",
             "group_segment_size", "workgroup_size_x", "workgroup_size_y", "workgroup_size_z", "grid_size_x",
             "grid_size_y", "grid_size_z"},
            [&](const Row& row) {
                const auto range = m_builder.timeOfRecord(row[1], row[2]);
                if (!range) return;
                TraceBuilder::GpuWork work{gpuOf(row, 5).value_or(deviceId(row.integer(5))),
                                           launchOf(row, 4),
                                           {.sharedBytes = extentOf(row.integer(9, -1))}};
                for (int axis = 0; axis < 3; ++axis) { // The grid counts threads.
                    const std::int64_t block = work.geometry.block[axis] = extentOf(row.integer(10 + axis));
                    work.geometry.grid[axis] =
                        block > 0 ? extentOf((extentOf(row.integer(13 + axis)) + block - 1) / block) : 0;
                }
                // Without HIP's calls every kernel is on stream 0, and only its queue orders it.
                const bool hasStream = row.integer(6) != 0;
                const TrackId track =
                    m_tracks.stream(row.integer(3), work.device, hasStream ? row.integer(6) : ~row.integer(7));
                if (!hasStream && m_queues.insert(track).second)
                    m_builder.nameThread(track, fmt::format("queue {}", row.integer(7)));
                m_builder.addKernel({track, *range, textOf(m_kernels, keyOf(row, 8))}, work);
            });
    }

    void readCopies() {
        m_database.forEachRow(
            "rocpd_memory_copy",
            {"guid", "start", "end", "pid", "event_id", "dst_agent_id", "src_agent_id", "stream_id", "name_id", "size"},
            [&](const Row& row) {
                const auto range = m_builder.timeOfRecord(row[1], row[2]);
                if (!range) return;
                const int device = gpuOf(row, 5).value_or(gpuOf(row, 6).value_or(0));
                m_builder.addGpuWork(Role::Memcpy,
                                     {m_tracks.stream(row.integer(3), device, row.integer(7)), *range,
                                      copyName(textOf(m_strings, keyOf(row, 8)))},
                                     {.device = device, .launchId = launchOf(row, 4), .bytes = row[9]});
            });
    }

    void readRegions() {
        m_database.forEachRow(
            "rocpd_region", {"guid", "start", "end", "pid", "event_id", "tid", "name_id"}, [&](const Row& row) {
                const auto range = m_builder.timeOfRecord(row[1], row[2]);
                if (!range) return;
                const auto message = m_messages.find(keyOf(row, 4));
                const TraceBuilder::Slice slice{m_tracks.thread(row.integer(3), row.integer(5)), *range,
                                                message != m_messages.end() ? message->second
                                                                            : textOf(m_strings, keyOf(row, 6))};
                if (message == m_messages.end() && (slice.name.starts_with("hip") || slice.name.starts_with("hsa_")))
                    m_builder.addCall(slice, launchOf(row, 4));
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
    std::set<TrackId> m_queues;
};

} // namespace

TraceBuilder readRocpd(Database& database) { return RocpdReader(database).read(); }

} // namespace ks
