#include "profiler/record/remote_recording.h"

#include "model/core/text/pattern.h"
#include "model/core/text/text.h"
#include "model/io/outputs.h"
#include "profiler/process/engine_connection.h"
#include "profiler/process/nsight_compute.h"
#include "profiler/process/server_channel.h"
#include "profiler/record/code_description.h"
#include "profiler/record/part_format.h"
#include "profiler/record/python_hooks.h"
#include "profiler/record/step_watch.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <map>

namespace ks {
namespace {

constexpr std::size_t kBlockBytes = 1 << 18;

/// What can be read now, without waiting. Nothing at the end.
std::optional<std::string> readAvailable(int descriptor) {
    pollfd readable{descriptor, POLLIN, 0};
    if (poll(&readable, 1, 0) <= 0) return "";
    std::string bytes(kBlockBytes, '\0');
    const ssize_t count = read(descriptor, bytes.data(), bytes.size());
    if (count <= 0) return std::nullopt;
    bytes.resize(count);
    return bytes;
}

constexpr const char* kNcuLog = "ncu.log";

std::vector<std::string> commandFor(const RecordRequest& request, const Path& parts) {
    if (request.ncuOptions.empty()) return request.recordsOperators ? keepingHooks(request.command) : request.command;
    std::vector<std::string> command{findNcu(), "--log-file", parts / kNcuLog, "--export", parts / part::kReportFile};
    for (const auto& words : {request.ncuOptions, request.command})
        command.insert(command.end(), words.begin(), words.end());
    return command;
}

/// Throws Error, and then leaves the report among the parts.
Recorded keepReport(const Path& parts, const Path& report) {
    const bool isThere = holdsAnything(parts / part::kReportFile);
    if (isThere) {
        requireReplaceable(report, OutputKind::CounterReport);
        writeAtomically(report, readFile(parts / part::kReportFile));
    }
    std::error_code ignored;
    std::filesystem::remove_all(parts, ignored);
    if (isThere) return {.processes = 1, .gpuEvents = 1};
    return {.isWritten = false,
            .notes = {{"no_gpu_work", "Nsight Compute wrote no report, as when the program ends before that launch."}}};
}

class RecordingServer {
public:
    RecordingServer(ServerChannel& channel, const RecordRequest& request)
        : m_channel(channel), m_source(request.source), m_watch(request, m_parts.path(), m_ender),
          m_program(commandFor(request, m_parts.path()),
                    {.environment = request.ncuOptions.empty() ? recordingEnvironment(request, m_parts.path())
                                                               : std::vector<std::string>(),
                     .directory = request.directory}) {
        m_ender.onWaiting = [this](const std::string& message) {
            m_channel.send({{"event", "output"}, {"is_error", true}}, fmt::format("kernelscope: {}\n", message));
        };
    }

    int run() {
        for (Stopwatch sinceHeartbeat; !m_channel.isClosed();) {
            const std::optional<int> status = m_program.wait(0);
            const bool sent = sendOutput() + sendParts() > 0;
            // A daemon that it left behind could write for ever.
            if (status && (!sent || ++m_roundsSinceExit > 10'000)) {
                describeCode(m_parts.path(), m_source, m_started);
                while (sendParts(part::kCodeFile) + sendParts(part::kReportFile) > 0) {
                }
                if (!holdsAnything(m_parts.path() / part::kReportFile)) throwIfLogHasError(m_parts.path() / kNcuLog);
                if (const auto end = m_watch.end())
                    m_channel.send({{"event", "enough"}, {"host", end->hostNs}, {"device", end->deviceNs}});
                return *status;
            }
            if (!status) m_ender.observe(m_program);
            m_watch.supervise(m_program);
            if (auto message = m_channel.receive(sent ? 0 : 10)) obey(*message);
            feedInput();
            if (sinceHeartbeat.seconds() < kHeartbeatPeriod.count()) continue;
            m_channel.send({{"event", "alive"}});
            sinceHeartbeat = {};
        }
        // The user is gone, and so the program goes too.
        while (!m_program.wait(0.01) && !m_ender.tryToEnd(m_program, ProgramEnder::Moment::Soonest)) sendOutput();
        return 0;
    }

private:
    std::size_t sendOutput() {
        std::size_t sent = 0;
        for (Descriptor* stream : {&m_program.output, &m_program.errors}) {
            const auto bytes = readAvailable(stream->get());
            if (!bytes) stream->close();
            if (!bytes || bytes->empty()) continue;
            m_channel.send({{"event", "output"}, {"is_error", stream == &m_program.errors}}, *bytes);
            sent += bytes->size();
        }
        return sent;
    }

    /// A part is open only while it is read: a job can start more processes than there may be descriptors.
    std::size_t sendParts(std::string_view ending = ".json") {
        std::size_t sent = 0;
        for (const auto& entry : std::filesystem::directory_iterator(m_parts.path())) {
            const std::string name = entry.path().filename();
            // A mark may be gone already, and frames are described here, where their files are.
            if (!name.ends_with(ending) || name.starts_with(part::kFramesPrefix)) continue;
            std::uintmax_t& offset = m_sentBytes[name];
            if (entry.file_size() <= offset) continue;
            const Descriptor part(open(entry.path().c_str(), O_RDONLY | O_CLOEXEC));
            if (part.get() < 0 || lseek(part.get(), static_cast<off_t>(offset), SEEK_SET) < 0)
                throw DeviceError("{}: cannot read: {}", entry.path().string(), systemError());
            for (auto bytes = readAvailable(part.get()); bytes && !bytes->empty(); bytes = readAvailable(part.get())) {
                m_channel.send({{"event", "part"}, {"name", name}}, *bytes);
                offset += bytes->size();
                sent += bytes->size();
                if (sent > 16 * kBlockBytes) return sent; // Signals must get a turn.
            }
        }
        return sent;
    }

    void obey(const Message& message) {
        if (message.header.contains("signal")) m_program.signal(message.header["signal"]);
        if (!message.header.contains("input")) return;
        m_input = message.bytes;
        m_inputIsDue = true;
        if (m_input.empty()) m_program.input.close();
    }

    /// The client sends more only when asked, so a program that reads nothing costs no memory.
    void feedInput() {
        if (!m_inputIsDue || m_program.input.get() < 0) return;
        const ssize_t count = send(m_program.input.get(), m_input.data(), m_input.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count > 0) m_input.erase(0, count);
        m_inputIsDue = !m_input.empty();
        if (!m_inputIsDue) m_channel.send({{"event", "wants_input"}});
    }

    ServerChannel& m_channel;
    HeldSource m_source;
    const std::filesystem::file_time_type m_started = std::filesystem::file_time_type::clock::now();
    TemporaryDirectory m_parts;
    ProgramEnder m_ender{m_parts.path(), m_parts.path()};
    StepWatch m_watch;
    Subprocess m_program;
    std::map<std::string, std::uintmax_t> m_sentBytes;
    std::string m_input;
    bool m_inputIsDue = true;
    int m_roundsSinceExit = 0;
};

void appendToPart(const Path& parts, const std::string& name, std::string_view bytes) {
    static const Pattern partName(R"((part|operators|code|marks)-\d+\.json)");
    if (!partName.matchesWhole(name) && name != part::kReportFile) return;
    const Descriptor file(open((parts / name).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (file.get() < 0 || !file.writeAll(bytes))
        throw Error("{}: cannot write: {}", (parts / name).string(), systemError());
}

} // namespace

Json serveRecording(ServerChannel& channel, const Json& with, std::string_view words) {
    RecordRequest request{.delaySeconds = with.at("delay"),
                          .durationSeconds = with.at("duration").get<std::optional<double>>(),
                          .metrics = with.value("metrics", std::vector<std::string>()),
                          .neededMetrics = with.value("needed_metrics", std::vector<std::string>()),
                          .intervalUs = with.value("interval", 0.0),
                          .recordsOperators = with.value("operators", false),
                          .recordsStacks = with.value("stacks", true),
                          .samplesStalls = with.value("stalls", false),
                          .source = with.value("source", HeldSource::Lines),
                          .ncuOptions = with.value("ncu", std::vector<std::string>()),
                          .steadySteps = with.value("steps", std::size_t{0})};
    for (const std::string_view word : split(words, '\0')) request.command.emplace_back(word);
    request.directory = request.command.at(0);
    request.command.erase(request.command.begin());
    if (request.command.empty()) throw Error("expected a command to record");
    std::error_code ignored;
    if (!request.directory.empty() && !std::filesystem::is_directory(request.directory, ignored))
        throw Error("{}: no such directory", request.directory);
    requireProgram(request.command.front(), request.directory);
    return RecordingServer(channel, request).run();
}

RecordingResult recordThrough(const Launcher& launcher, const RecordRequest& request, const Path& trace,
                              const RecordingConsole& console, std::stop_token stop) {
    claimTrace(trace, request);
    const EngineEvents none;
    EngineConnection engine(launcher, none, std::move(stop));
    const Path parts = makePartsDirectory(trace);
    std::optional<RecordingEnd> end;
    bool hasStarted = false, wantsInput = false;
    engine.onOtherEvent = [&](Message& message) {
        hasStarted = true;
        const Json event = message.header["event"];
        if (event == "output") console.onOutput(message.bytes, message.header["is_error"]);
        if (event == "part") appendToPart(parts, message.header["name"], message.bytes);
        if (event == "enough") end = {message.header["host"], message.header["device"]};
        if (event == "wants_input") wantsInput = true;
    };
    engine.whileWaiting = [&] {
        if (const auto number = console.takeSignal()) engine.post({{"signal", *number}});
        if (!wantsInput) return;
        const auto bytes = console.input < 0 ? std::nullopt : readAvailable(console.input);
        wantsInput = bytes && bytes->empty();
        if (!wantsInput) engine.post({{"input", true}}, bytes.value_or(""));
    };

    RecordingResult result;
    std::vector<Note> notes;
    try {
        // As bytes rather than JSON, since an argument need not be UTF-8.
        const std::string words = request.directory + '\0' + joined(request.command, {"\0", 1});
        result.waitStatus = engine.request("record",
                                           {{"delay", request.delaySeconds},
                                            {"duration", request.durationSeconds},
                                            {"metrics", request.metrics},
                                            {"needed_metrics", request.neededMetrics},
                                            {"interval", request.intervalUs},
                                            {"operators", request.recordsOperators},
                                            {"stacks", request.recordsStacks},
                                            {"stalls", request.samplesStalls},
                                            {"source", request.source},
                                            {"ncu", request.ncuOptions},
                                            {"steps", request.steadySteps}},
                                           words);
    } catch (const std::exception& error) {
        if (!hasStarted) {
            std::error_code ignored;
            std::filesystem::remove(parts, ignored);
            throw;
        }
        result.failure = error.what();
        notes.push_back({"cut_short", "The recording ended before the program did: " + result.failure});
    }
    engine.close(1);
    if (end) result.waitStatus = 0;
    result.recorded = request.ncuOptions.empty() ? mergeParts(parts, trace, request, std::move(notes), end)
                                                 : keepReport(parts, trace);
    if (!request.ncuOptions.empty() && !result.failure.empty()) result.recorded.notes = {{"cut_short", result.failure}};
    return result;
}

} // namespace ks
