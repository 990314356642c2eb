// Joins the parts that a recording's processes wrote into one trace.

#include "model/core/error.h"
#include "model/core/text/json.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"
#include "model/io/chrome/chrome_trace_writer.h"
#include "model/io/compressed_file.h"
#include "model/io/outputs.h"
#include "model/io/torch/nvtx_operators.h"
#include "model/run/config_text.h"
#include "model/trace/trace.h"
#include "profiler/record/bounds.h"
#include "profiler/record/part_format.h"
#include "profiler/record/part_lines.h"
#include "profiler/record/python_hooks.h"
#include "profiler/record/recording.h"

#include <map>
#include <set>

namespace ks {
namespace {

namespace fs = std::filesystem;

using part::valueIn;

constexpr std::string_view kStartOf = "Start of ";
constexpr std::size_t kLongestCommand = 200;

class Merger {
public:
    /// `bounds` are the program's own.
    Merger(const Path& trace, std::optional<RecordingEnd> end, std::optional<RecordingEnd> bounds)
        : m_output(trace), m_end(end), m_bounds(bounds) {}

    void begin(const RecordRequest& request) {
        m_wantsCounters = !request.metrics.empty() && (!m_end || m_end->beginNs == 0);
        m_wantsStalls = request.samplesStalls;
        m_wantsOperators = request.recordsOperators;
        ChromeTraceWriter writer;
        writer.text = "{\"schemaVersion\":1,\"traceEvents\":[\n";
        writer.instant("Trace", std::string(kStartOf) + elided(shellLine(request.command), kLongestCommand), {},
                       m_bounds.value_or(m_end.value_or(RecordingEnd())).beginNs, {});
        writer.nameProcess(0, kRecorderProcess, "");
        m_pending = writer.text;
    }

    void addPart(const Path& path) {
        ++m_processes;
        m_parts = path.parent_path();
        m_inputs.reset();
        addLinesOf(path);
    }

    void addLinesOf(const Path& path) {
        forEachLineOfPart(path, std::bind_front(&Merger::addLine, this),
                          [this] { m_output.write(std::exchange(m_pending, {})); });
    }

    Recorded finish(std::vector<Note> notes, bool writesIfEmpty) {
        const auto note = [&](const char* kind, std::size_t count, const std::string& message) {
            if (count > 0) notes.push_back({kind, message, count});
        };
        note("dropped_records", m_dropped,
             fmt::format("CUPTI dropped {}, so the totals are too low.", counted(m_dropped, "record")));
        note("unfinished_records", m_end ? 0 : m_unfinished,
             fmt::format("The program ended with {} still queued or running; they are not in the trace.",
                         counted(m_unfinished, "GPU event")));
        note("not_flushed", m_end ? 0 : m_processes - m_ended,
             fmt::format(
                 "{} of {} processes were killed, left by _exit() or still run, so their last moments may be missing.",
                 m_processes - m_ended, m_processes));
        for (const std::string& problem : m_problems)
            note("recorder_failed", 1, "A process could not be recorded: " + problem);
        if (m_rivalNs)
            note("second_profiler", 1,
                 *m_rivalNs == 0
                     ? "Another profiler was using CUPTI, so records may be missing. Run the program without it."
                     : fmt::format("Another profiler in the program, such as torch.profiler, took CUPTI's records "
                                   "after {}; the trace ends there. Switch it off to record all.",
                                   formatTime(*m_rivalNs)));
        note("no_stacks", m_whyNoStacks.empty() ? 0 : 1, m_whyNoStacks);
        note("no_stalls", m_whyNoStalls.empty() ? 0 : 1,
             fmt::format("Stalls were not sampled: {}. Kernels have only what their binaries tell.", m_whyNoStalls));
        note("no_peer_copies", m_lacksPeerCopies ? 1 : 0,
             "Copies between GPUs are missing from the program's first CUDA graph on, since recording them can make a "
             "graph fail. A GPU may seem idle while it copies.");
        note("lost_samples", m_lostSamples,
             fmt::format("Samples were lost in {}; the launches there have no measured bandwidth.",
                         counted(m_lostSamples, "place")));
        for (const auto& [device, count] : m_samples) {
            if (count > 0) m_counterProblems.erase(device); // Another of the program's processes has that device's.
        }
        if (!m_counterProblems.empty())
            note("no_counters", 1, fmt::format("Bandwidth was not measured: {}.", m_counterProblems.begin()->second));
        else if (m_wantsCounters && m_gpuEvents > 0 && m_allSamples == 0 && m_lostSamples == 0 && !m_devices.empty())
            note("no_counters", 1,
                 m_wantsStalls
                     ? "Bandwidth was not measured: counters are sampled after stalls, and the program did "
                       "not run so long. Give it more steps."
                     : "Bandwidth was not measured: in Python, counters are sampled once kernels repeat, from about a "
                       "second after CUDA starts. The program did not run so long; give it more steps.");
        note("no_operators", m_wantsOperators && m_gpuEvents > 0 && !m_hasOperators ? 1 : 0,
             fmt::format("No operator was recorded. If the program uses PyTorch, {}.", kWhyHooksAreMissed));
        note("no_gpu_work", m_gpuEvents == 0 && m_problems.empty() ? 1 : 0,
             m_processes == 0 ? "The command never started CUDA, so there was nothing to record."
                              : "The command ran no GPU work while it was recorded.");
        if (m_gpuEvents == 0 && !writesIfEmpty) return {m_processes, 0, false, 0, std::move(notes)};
        Json devices = Json::array(), listed = Json::array();
        for (const auto& [id, device] : m_devices) devices.push_back(device);
        for (const Note& one : notes)
            listed.push_back({{"kind", one.kind}, {"message", one.message}, {"count", one.count}});
        m_output.write(fmt::format("{}\n],\"deviceProperties\":{},\"recorderNotes\":{}}}\n", m_pending,
                                   dumpJson(devices), dumpJson(listed)));
        m_output.commit();
        return {m_processes, m_gpuEvents, true, m_allSamples, std::move(notes)};
    }

private:
    void addLine(std::string_view line) {
        static const std::string status = fmt::format(R"({{"ph":"M","name":"{}")", part::kStatusEvent);
        if (line.ends_with(',')) line.remove_suffix(1);
        if (!line.starts_with('{')) return;
        if (line.starts_with(status)) return addStatus(Json::parse(line, nullptr, false));
        if (isLeftOut(line)) return;
        m_gpuEvents += part::isWork(line) ? 1 : 0;
        m_pending += ",\n";
        if (!addOperator(line)) m_pending += line;
    }

    bool isLeftOut(std::string_view line) const {
        const auto startNs = m_end || m_bounds ? part::timeIn(line, R"(,"ts":)") : std::nullopt;
        if (!startNs) return false;
        const bool isOnDevice =
            part::isWork(line) || line.starts_with(R"({"ph":"C")") || line.starts_with(R"({"ph":"f")");
        // A step that is cut short would seem a quick one.
        const std::int64_t lastNs =
            *startNs + (line.starts_with(part::kStepMark) ? part::timeIn(line, R"(,"dur":)").value_or(0) : 0);
        const auto isAfter = [&](const RecordingEnd& end) { return lastNs > (isOnDevice ? end.deviceNs : end.hostNs); };
        return (m_end && isAfter(*m_end)) || (m_bounds && (*startNs < m_bounds->beginNs || isAfter(*m_bounds)));
    }

    /// False unless it is one of PyTorch's ranges.
    bool addOperator(std::string_view line) {
        constexpr std::string_view kRange = R"({"ph":"X","cat":"user_annotation","name":")";
        if (!line.starts_with(kRange)) return false;
        const std::size_t nameEnd = line.find(R"(","pid":)"), argumentsAt = line.rfind(R"(,"args":)");
        const auto call = argumentsAt != std::string_view::npos && nameEnd < argumentsAt
                              ? NvtxOperator::parse(line.substr(kRange.size(), nameEnd - kRange.size()))
                              : std::nullopt;
        if (!call) return false;
        m_hasOperators = true;
        if (!m_inputs) m_inputs.emplace(m_parts / fmt::format("operators-{}.json", valueIn(line, R"(,"pid":)")));

        m_pending += fmt::format(R"({{"ph":"X","cat":"{}","name":"{}{},"args":{{{}}}}})",
                                 call->role == Role::Operator ? "cpu_op" : "user_annotation", call->name,
                                 line.substr(nameEnd, argumentsAt - nameEnd),
                                 m_inputs->argumentsOf(*call, parseScaled(valueIn(line, R"(,"tid":)"), 0).value_or(0)));
        return true;
    }

    void addStatus(const Json& event) {
        if (!event.contains("args")) return;
        const Json& status = event["args"];
        m_dropped += status.value("dropped", std::size_t{0});
        m_unfinished += status.value("unfinished", std::size_t{0});
        m_ended += status.value("ended", false) ? 1 : 0;
        m_whyNoStacks = status.value("no_stacks", m_whyNoStacks);
        m_whyNoStalls = status.value("no_stalls", m_whyNoStalls);
        m_lacksPeerCopies |= status.value("no_peer_copies", false);
        if (status.contains("problem")) m_problems.insert(status.value("problem", ""));
        if (status.contains("rival")) m_rivalNs = status.value("rival", 0.0);
        if (const int id = status.value("device", -1); id >= 0)
            m_devices[id] = status.value("properties", Json{{"id", id}, {"name", status.value("name", "")}});
        if (const int id = status.value("sampled_device", -1); id >= 0) {
            m_samples[id] += status.value("samples", std::size_t{0});
            m_allSamples += status.value("samples", std::size_t{0});
            m_lostSamples += status.value("lost_samples", std::size_t{0});
            if (status.contains("no_counters")) m_counterProblems[id] = status.value("no_counters", "");
        }
    }

    CompressedFile m_output;
    std::optional<RecordingEnd> m_end, m_bounds;
    std::string m_pending, m_whyNoStacks, m_whyNoStalls;
    std::size_t m_processes = 0, m_ended = 0, m_gpuEvents = 0, m_dropped = 0, m_unfinished = 0;
    std::set<std::string> m_problems;
    std::map<int, Json> m_devices;
    std::optional<double> m_rivalNs;
    bool m_wantsCounters = false, m_wantsStalls = false, m_wantsOperators = false, m_hasOperators = false,
         m_lacksPeerCopies = false;
    std::size_t m_allSamples = 0, m_lostSamples = 0;
    std::map<int, std::size_t> m_samples;
    std::map<int, std::string> m_counterProblems;
    Path m_parts;
    std::optional<OperatorInputs> m_inputs; ///< Of the part that is being added.
};

Recorded joinParts(const Path& parts, const Path& trace, const RecordRequest& request, std::vector<Note> notes,
                   std::optional<RecordingEnd> end, std::optional<RecordingEnd> bounds) {
    requireReplaceable(trace, OutputKind::Trace); // The program may have written a file of that name meanwhile.
    Merger merger(trace, end, bounds);
    merger.begin(request);
    for (const Path& file : partsNamed(parts, part::kPartPrefix)) merger.addPart(file);
    for (const Path& file : partsNamed(parts, part::kMarksPrefix)) merger.addLinesOf(file);
    if (fs::exists(parts / part::kCodeFile)) merger.addLinesOf(parts / part::kCodeFile);
    return merger.finish(std::move(notes), !holdsAnything(trace));
}

} // namespace

Recorded copyParts(const Path& parts, const Path& trace, const RecordRequest& request,
                   std::optional<RecordingEnd> span) {
    return joinParts(parts, trace, request, {}, span, span ? span : boundsOfRecording(parts, false));
}

Recorded mergeParts(const Path& parts, const Path& trace, const RecordRequest& request, std::vector<Note> notes,
                    std::optional<RecordingEnd> end) try {
    // A recording that we ended holds the steps that were asked for, wherever the program's marks lie.
    const std::optional<RecordingEnd> bounds =
        end ? std::nullopt : boundsOfRecording(parts, request.isBoundedByProfilerCalls);
    if (request.isBoundedByProfilerCalls && !bounds)
        notes.push_back({"not_bounded", "The program never called cudaProfilerStart, so all of it was recorded."});
    Recorded recorded = joinParts(parts, trace, request, std::move(notes), end, bounds);
    std::error_code ignored;
    fs::remove_all(parts, ignored);
    return recorded;
} catch (const Error& error) {
    throw Error("{}. The recording is kept in {}, a trace for each process", error.what(), parts.string());
}

std::string commandOf(const Trace& trace) {
    const std::string_view first = trace.events.size() > 0 ? trace.nameOf(0) : "";
    if (!first.starts_with(kStartOf) || contains(first, "…")) return {};
    return std::string(first.substr(kStartOf.size()));
}

} // namespace ks
