#include "profiler/record/recording.h"

#include "model/core/byte_source.h"
#include "model/core/error.h"
#include "model/core/json.h"
#include "model/core/locations.h"
#include "model/core/output_guard.h"
#include "model/core/text.h"
#include "model/io/chrome/chrome_trace_writer.h"
#include "model/io/compressed_file.h"
#include "model/run/config_text.h"
#include "profiler/record/part_format.h"

#include <chrono>
#include <cmath>
#include <map>
#include <set>
#include <utility>

namespace ks {
namespace {

namespace fs = std::filesystem;

Path findLibrary() {
    const Path libraries = programDirectory().parent_path() / "lib";
    for (const Path& candidate : {libraries / part::kLibraryName, libraries / "kernelscope" / part::kLibraryName}) {
        if (fs::exists(candidate)) return candidate;
    }
    throw DeviceError("cannot record: {} is missing. It is built only where the CUDA toolkit is installed",
                      (libraries / part::kLibraryName).string());
}

class Merger {
public:
    explicit Merger(const Path& trace) : m_output(trace) {}

    void begin(const RecordRequest& request) {
        ChromeTraceWriter writer;
        writer.text = "{\"schemaVersion\":1,\"traceEvents\":[\n";
        writer.instant("Trace", "Start of " + elided(shellLine(request.command), 200), {}, 0, {});
        writer.nameProcess(0, "kernelscope record", "");
        m_pending = writer.text;
    }

    void addPart(const Path& path) {
        constexpr std::size_t kBlockBytes = 1 << 20;
        ++m_processes;
        const auto source = fileSource(path);
        std::string text;
        for (std::size_t count = kBlockBytes; count == kBlockBytes;) {
            const std::size_t kept = text.size();
            text.resize(kept + kBlockBytes);
            count = source->read(&text[kept], kBlockBytes);
            text.resize(kept + count);
            std::size_t begin = 0;
            for (std::size_t end = 0; (end = text.find('\n', begin)) != std::string::npos; begin = end + 1)
                addLine(std::string_view(text).substr(begin, end - begin));
            text.erase(0, begin);
            m_output.write(std::exchange(m_pending, {}));
        }
        if (Json::accept(text)) addLine(text); // Unless a kill cut it short.
    }

    Recorded finish(std::vector<Note> notes, bool writesIfEmpty) {
        const auto note = [&](const char* kind, std::size_t count, const std::string& message) {
            if (count > 0) notes.push_back({kind, message, count});
        };
        note("dropped_records", m_dropped,
             fmt::format("CUPTI dropped {}, so the totals are too low.", counted(m_dropped, "record")));
        note("unfinished_records", m_unfinished,
             fmt::format("The program ended with {} still queued or running; they are not in the trace.",
                         counted(m_unfinished, "GPU event")));
        note("not_flushed", m_processes - m_ended,
             fmt::format(
                 "{} of {} processes were killed, left by _exit() or still run, so their last moments may be missing.",
                 m_processes - m_ended, m_processes));
        for (const std::string& problem : m_problems)
            note("recorder_failed", 1, "A process could not be recorded: " + problem);
        note("no_gpu_work", m_gpuEvents == 0 && m_problems.empty() ? 1 : 0,
             m_processes == 0 ? "The command never started CUDA, so there was nothing to record."
                              : "The command ran no GPU work while it was recorded.");
        if (m_gpuEvents == 0 && !writesIfEmpty) return {m_processes, 0, false, std::move(notes)};
        Json devices = Json::array(), listed = Json::array();
        for (const auto& [id, name] : m_devices) devices.push_back({{"id", id}, {"name", name}});
        for (const Note& one : notes)
            listed.push_back({{"kind", one.kind}, {"message", one.message}, {"count", one.count}});
        m_output.write(fmt::format("{}\n],\"deviceProperties\":{},\"recorderNotes\":{}}}\n", m_pending,
                                   dumpJson(devices), dumpJson(listed)));
        m_output.commit();
        return {m_processes, m_gpuEvents, true, std::move(notes)};
    }

private:
    void addLine(std::string_view line) {
        static const std::string status = fmt::format(R"({{"ph":"M","name":"{}")", part::kStatusEvent);
        if (line.ends_with(',')) line.remove_suffix(1);
        if (!line.starts_with('{')) return;
        if (line.starts_with(status)) return addStatus(Json::parse(line, nullptr, false));
        if (line.starts_with(R"({"ph":"X","cat":"kernel")") || line.starts_with(R"({"ph":"X","cat":"gpu_)"))
            ++m_gpuEvents;
        m_pending.append(",\n").append(line);
    }

    void addStatus(const Json& event) {
        if (!event.contains("args")) return;
        const Json& status = event["args"];
        m_dropped += status.value("dropped", std::size_t{0});
        m_unfinished += status.value("unfinished", std::size_t{0});
        m_ended += status.value("ended", false) ? 1 : 0;
        if (status.contains("problem")) m_problems.insert(status.value("problem", ""));
        if (status.contains("device")) m_devices[status.value("device", 0)] = status.value("name", "");
    }

    CompressedFile m_output;
    std::string m_pending;
    std::size_t m_processes = 0, m_ended = 0, m_gpuEvents = 0, m_dropped = 0, m_unfinished = 0;
    std::set<std::string> m_problems;
    std::map<int, std::string> m_devices;
};

} // namespace

std::vector<std::string> recordingEnvironment(const RecordRequest& request, const Path& parts) {
    const std::string library = findLibrary();
    const auto nanoseconds = [](const char* variable, double seconds) {
        return fmt::format("{}={:.0f}", variable, std::min(std::ceil(seconds * 1e9), 1e18));
    };
    return {"CUDA_INJECTION64_PATH=" + library,
            "NVTX_INJECTION64_PATH=" + library,
            fmt::format("{}={}", part::kDirectoryVariable, fs::absolute(parts).string()),
            fmt::format("{}={}", part::kStartVariable,
                        std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count()),
            nanoseconds(part::kDelayVariable, request.delaySeconds),
            nanoseconds(part::kDurationVariable, request.durationSeconds.value_or(0))};
}

void claimTrace(const Path& trace, const RecordRequest& request) {
    OutputGuard guard;
    guard.protectNamedIn(request.command, request.directory);
    guard.claim(trace);
}

Path makePartsDirectory(const Path& trace) {
    std::error_code error;
    const Path stem =
        fs::exists(trace) && !fs::is_regular_file(trace) ? fs::temp_directory_path() / "kernelscope" : trace;
    for (int number = 1; !error || error == std::errc::file_exists;
         ++number) { // An earlier, killed recording's are kept.
        Path parts = stem.string() + ".parts" + (number > 1 ? std::to_string(number) : "");
        if (fs::create_directory(parts, error)) return parts;
    }
    throw Error("{}.parts: cannot create the directory: {}", stem.string(), error.message());
}

Recorded mergeParts(const Path& parts, const Path& trace, const RecordRequest& request, bool hasFailed,
                    std::vector<Note> notes) try {
    Merger merger(trace);
    merger.begin(request);
    for (const Path& part : std::set<Path>(fs::directory_iterator(parts), {})) merger.addPart(part);
    Recorded recorded = merger.finish(std::move(notes), !hasFailed || !holdsAnything(trace));
    std::error_code ignored;
    fs::remove_all(parts, ignored);
    return recorded;
} catch (const Error& error) {
    throw Error("{}. The recording is kept in {}, a trace for each process", error.what(), parts.string());
}

} // namespace ks
