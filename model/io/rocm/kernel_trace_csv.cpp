// The kernel_trace.csv of rocprofv3.

#include "model/core/text/pattern.h"
#include "model/core/text/units.h"
#include "model/io/csv_reader.h"
#include "model/io/file_format.h"
#include "model/io/native_tracks.h"

#include <algorithm>
#include <array>
#include <set>

namespace ks {
namespace {

bool isKernelTraceHeader(const CsvReader::Row& names) {
    const auto has = [&](const char* name) { return std::ranges::count(names, name) > 0; };
    // Its file of counters has these columns too, and repeats each kernel for each counter.
    return has("kernel_name") && has("start_timestamp") && has("end_timestamp") && !has("counter_name");
}

class KernelTraceReader {
public:
    explicit KernelTraceReader(CsvReader& csv) : m_csv(csv) {}

    TraceBuilder read(ByteSource& source, const Progress& progress) && {
        for (std::size_t row = 1; m_csv.next(); ++row) {
            readRow();
            if (row % 1024 == 0) progress.report(source.fractionRead());
        }
        if (m_builder.empty()) throw Error("it has the header of a kernel trace, but no row with a start and an end");
        if (!source.damage().empty()) m_builder.addFault(Fault::CutShort, m_csv.line());
        return std::move(m_builder);
    }

private:
    using Column = std::optional<std::size_t>;

    std::array<Column, 3> axesOf(const std::string& stem) const {
        return {m_csv.column(stem + 'x'), m_csv.column(stem + 'y'), m_csv.column(stem + 'z')};
    }

    std::optional<std::int64_t> whole(Column column) const { return parseScaled(m_csv.number(column, true), 0); }

    void readRow() {
        static const Pattern digits(R"((\d{1,4}))");
        if (m_csv.rowIsCut()) return m_builder.addFault(Fault::CutShort, m_csv.line());
        const auto range = m_builder.timeOfRecord(whole(m_start), whole(m_end));
        if (!range) return;
        if (m_csv.rowWasRepaired()) m_builder.addFault(Fault::InvalidUtf8, m_csv.line());
        const int device = std::stoi('0' + digits.capture(m_csv.text(m_agent))); // "2" or "Agent 2".
        if (m_devices.insert(device).second) m_builder.addDevice({device, "AMD GPU"});

        const TrackId track =
            m_tracks.streamOrQueue(0, device, whole(m_stream).value_or(0), whole(m_queue).value_or(0));
        m_builder.addKernel({track, *range, m_csv.text(m_name)}, {.device = device, .geometry = readGeometry()});
    }

    Geometry readGeometry() const {
        Geometry geometry{.sharedBytes = extentOf(whole(m_ldsBytes).value_or(whole(m_segmentBytes).value_or(-1)))};
        for (int axis = 0; axis < 3; ++axis)
            setAxisByThreads(geometry, axis, whole(m_block[axis]).value_or(0), whole(m_grid[axis]).value_or(0));
        return geometry;
    }

    CsvReader& m_csv;
    const Column m_name = m_csv.column("kernel_name"), m_agent = m_csv.column("agent_id");
    const Column m_start = m_csv.column("start_timestamp"), m_end = m_csv.column("end_timestamp");
    const Column m_stream = m_csv.column("stream_id"), m_queue = m_csv.column("queue_id");
    const Column m_ldsBytes = m_csv.column("lds_block_size"), m_segmentBytes = m_csv.column("group_segment_size");
    const std::array<Column, 3> m_block = axesOf("workgroup_size_"), m_grid = axesOf("grid_size_");
    TraceBuilder m_builder{Origin{.name = "rocprofv3"}};
    NativeTracks m_tracks{m_builder};
    std::set<int> m_devices;
};

Fit fitsKernelTraceCsv(Input& input) {
    return fitIf(!input.startsAsJson() && CsvReader::hasHeader(input.textHead(), isKernelTraceHeader));
}

TraceBuilder readKernelTraceCsv(Input& input, const Progress& progress) {
    CsvReader csv = CsvReader::open(input.text(), isKernelTraceHeader).value();
    return KernelTraceReader(csv).read(input.text(), progress);
}

} // namespace

extern constexpr FileFormat kRocmKernelTraceCsv{"rocprofv3's kernel_trace.csv", "*.csv", fitsKernelTraceCsv,
                                                readKernelTraceCsv};

} // namespace ks
