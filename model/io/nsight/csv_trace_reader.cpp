#include "model/io/nsight/csv_trace_reader.h"

#include "model/core/json.h"
#include "model/core/limits.h"
#include "model/core/pattern.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "model/io/csv_reader.h"

namespace ks {
namespace {

using ColumnIndex = std::optional<std::size_t>;

bool isTraceHeader(const CsvReader::Row& names) {
    const auto has = [&](std::string_view prefix) {
        return std::ranges::any_of(names, [&](const std::string& name) { return name.starts_with(prefix); });
    };
    return has("start") && has("duration") && has("name") && (has("strm") || has("acceleratorcore"));
}

/// A column whose header gives its unit, as in "Start (ns)".
struct MeasuredColumn {
    ColumnIndex index;
    int digits = 0; ///< Powers of ten to nanoseconds or bytes.

    MeasuredColumn(const CsvReader& csv, std::string_view prefix) : index(csv.columnStarting(prefix)) {
        if (!index) return;
        static const std::map<std::string, int> units = {{"ns", 0}, {"nsec", 0}, {"us", 3},   {"usec", 3}, {"µs", 3},
                                                         {"μs", 3}, {"ms", 6},   {"msec", 6}, {"s", 9},    {"sec", 9},
                                                         {"b", 0},  {"kb", 3},   {"mb", 6},   {"gb", 9}};
        const auto unit = units.find(Pattern(R"(\((.*)\))").capture(csv.names()[*index]));
        if (unit == units.end()) {
            throw Error("the column '{}' has no unit that Kernelscope knows; expected (ns), (us), (ms), (s), (B), "
                        "(KB), (MB) or (GB)",
                        csv.titles()[*index]);
        }
        digits = unit->second;
    }

    std::optional<std::int64_t> read(const CsvReader& csv) const {
        return parseScaled(csv.number(index, digits == 0), digits);
    }
};

class TableTraceReader {
public:
    explicit TableTraceReader(CsvReader& csv) : m_csv(csv), m_start(csv, "start"), m_duration(csv, "duration") {
        if (m_isNsight) m_sizes = {{csv, "bytes"}, {csv, "stcsmem"}, {csv, "dymsmem"}};
    }

    RawTrace read(ByteSource& source, const Progress& progress) {
        const std::size_t memoryLimit = limits::memoryBytes();
        m_raw.dialect = m_isNsight ? "Nsight Systems" : "Ascend";
        m_raw.stepsOnDevice = true;
        while (m_csv.next()) {
            readRow();
            if (++m_raw.end.event % 1024 != 0) continue;
            flushArguments();
            m_raw.checkLimits(memoryLimit);
            progress.report(source.fractionRead());
        }
        flushArguments();
        if (m_raw.events.size() == 0)
            throw Error("it has the header of a GPU trace, but no row with a start and a duration");
        if (!source.damage().empty()) m_raw.faults.add(Fault::CutShort, {m_raw.end.event, m_csv.line()});
        const TrackId stepTrack = m_raw.tracks.intern({m_raw.strings.intern("Steps"), m_raw.strings.intern("steps")});
        for (const auto& [name, range] : m_steps) {
            m_raw.addEvent(range.beginNs, range.lengthNs(), m_raw.strings.intern("Step " + name), kEmptyString,
                           stepTrack, Role::Step);
        }
        return std::move(m_raw);
    }

private:
    void readRow() {
        const auto startNs = m_start.read(m_csv);
        const auto durationNs = m_duration.read(m_csv);
        const FilePlace place{m_raw.end.event, m_csv.line()};
        if (m_csv.rowIsCut()) return m_raw.faults.add(Fault::CutShort, place);
        if (!startNs || !durationNs || *durationNs > limits::kDurationNs) return m_raw.faults.add(Fault::BadRow, place);
        if (*durationNs < 0) return m_raw.faults.add(Fault::NegativeDuration, place);

        const std::string name = validUtf8(m_csv.text(m_name));
        if (name != m_csv.text(m_name)) m_raw.faults.add(Fault::InvalidUtf8, place);
        static const Pattern copy(R"(\[CUDA.memcpy)", Pattern::Case::Ignored),
            set(R"(\[CUDA.memset)", Pattern::Case::Ignored);
        const Role role = copy.foundIn(name) ? Role::Memcpy : set.foundIn(name) ? Role::Memset : Role::Kernel;
        const int device = readDevice();
        std::string stream = validUtf8(m_csv.text(m_stream));
        if (stream.empty()) stream = m_csv.text(m_core) == "HCCL" ? "collectives" : "kernels";
        const StringId process = m_raw.strings.intern(fmt::format("{} {}", m_isNsight ? "GPU" : "NPU", device));
        const TrackId track = m_raw.tracks.intern({process, m_raw.strings.intern(stream)});
        const EventId event =
            m_raw.addEvent(*startNs, *durationNs, m_raw.strings.intern(name), kEmptyString, track, role);

        RawTrace::DeviceArguments facts{.event = event, .device = device};
        if (m_isNsight && role == Role::Kernel) facts.geometry = m_raw.geometries.intern(readGeometry());
        // Sizes are rounded to the unit's third decimal, so zero means small, not nothing.
        if (m_isNsight && m_sizes[0].read(m_csv) > 0) facts.bytes = *m_sizes[0].read(m_csv);
        m_raw.deviceArguments.push_back(facts);
        keepArguments();
        if (const std::string step = validUtf8(m_csv.text(m_step)); !step.empty()) {
            TimeRange& range = m_steps.try_emplace(step, m_raw.events.range(event)).first->second;
            range = {std::min(range.beginNs, *startNs), std::max(range.endNs, *startNs + *durationNs)};
        }
    }

    /// Nsight Systems writes "Tesla V100 (0)".
    int readDevice() {
        const std::string_view text = m_csv.text(m_device);
        const std::size_t open = text.rfind('(');
        const std::string_view number =
            open == std::string_view::npos ? text : text.substr(open + 1, text.size() - open - 2);
        const int id = static_cast<int>(std::clamp<std::int64_t>(parseScaled(number, 0).value_or(0), 0, 9999));
        m_raw.deviceNames.try_emplace(id, m_isNsight ? validUtf8(trimmed(text.substr(0, open))) : "Ascend NPU");
        return id;
    }

    Geometry readGeometry() const {
        const auto narrow = [](std::int64_t value) {
            return static_cast<std::int32_t>(std::clamp<std::int64_t>(value, -1, INT32_MAX));
        };
        const auto whole = [&](std::string_view name, int unknown) {
            return narrow(parseScaled(m_csv.number(m_csv.column(name), true), 0).value_or(unknown));
        };
        const auto staticBytes = m_sizes[1].read(m_csv);
        return {.grid = {whole("grdx", 0), whole("grdy", 0), whole("grdz", 0)},
                .block = {whole("blkx", 0), whole("blky", 0), whole("blkz", 0)},
                .registers = whole("reg/trd", -1),
                .sharedBytes = staticBytes ? narrow(*staticBytes + m_sizes[2].read(m_csv).value_or(0)) : -1};
    }

    void keepArguments() {
        std::vector<std::string> members;
        for (std::size_t column = 0; column < m_csv.titles().size(); ++column) {
            if (column == m_name || m_csv.text(column).empty()) continue;
            members.push_back(dumpJson(m_csv.titles()[column]) + ':' + dumpJson(m_csv.text(column)));
        }
        m_argumentTexts += '{' + joined(members, ",") + '}' + '\0';
    }

    void flushArguments() {
        m_raw.arguments.addBlock(std::exchange(m_firstUnflushed, m_raw.events.size()), m_argumentTexts);
        m_argumentTexts.clear();
    }

    CsvReader& m_csv;
    const bool m_isNsight = m_csv.columnStarting("strm").has_value();
    const ColumnIndex m_name = m_csv.columnStarting("name");
    const ColumnIndex m_stream = m_csv.columnStarting(m_isNsight ? "strm" : "streamid");
    const ColumnIndex m_device = m_csv.columnStarting("device");
    const ColumnIndex m_core = m_csv.column("acceleratorcore");
    const ColumnIndex m_step = m_csv.column("stepid");
    const MeasuredColumn m_start, m_duration;
    std::vector<MeasuredColumn> m_sizes; ///< Bytes copied, static and dynamic shared memory.

    RawTrace m_raw;
    std::map<std::string, TimeRange> m_steps;
    std::string m_argumentTexts;
    EventId m_firstUnflushed = 0;
};

} // namespace

std::optional<RawTrace> readCsvTrace(ByteSource& source, const Progress& progress) {
    auto csv = CsvReader::open(source, isTraceHeader);
    if (!csv) return std::nullopt;
    return TableTraceReader(*csv).read(source, progress);
}

} // namespace ks
