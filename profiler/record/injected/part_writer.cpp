#include "profiler/record/injected/part_writer.h"

#include "model/core/system/locations.h"
#include "model/core/text/json.h"
#include "model/core/text/text.h"
#include "model/trace/tables/stack_samples.h"
#include "profiler/cuda/driver.h"
#include "profiler/record/gpu_numbers.h"
#include "profiler/record/part_format.h"
#include "profiler/record/unix_socket.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace ks {
namespace {

/// As PyTorch's profiler has it.
Json describeDevice(std::uint32_t ordinal, int id) {
    const Driver driver; // The program has initialised it by now.
    const auto device = static_cast<CUdevice>(ordinal);
    char name[256] = {};
    std::size_t bytes = 0;
    driver.deviceName(name, sizeof name, device);
    driver.deviceMemory(&bytes, device);
    Json described = {{"id", id}, {"name", name}, {"uuid", driver.uuidOf(device)}, {"totalGlobalMem", bytes}};
    for (const auto& [key, attribute] : {std::pair{"computeMajor", CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
                                         {"computeMinor", CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
                                         {"numSms", CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
                                         {"memoryClockRate", CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
                                         {"memoryBusWidth", CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH}}) {
        if (int value = 0; driver.deviceAttribute(&value, attribute, device) == CUDA_SUCCESS) described[key] = value;
    }
    return described;
}

bool startsWork(std::string_view callName) {
    return contains(callName, "Launch") || contains(callName, "Memcpy") || contains(callName, "Memset");
}

} // namespace

bool isWorthRecording(std::string_view callName) {
    constexpr const char* kParts[] = {"Synchronize", "WaitEvent",  "EventRecord",   "Malloc",           "MemAlloc",
                                      "HostAlloc",   "Free",       "MemMap",        "GraphInstantiate", "BeginCapture",
                                      "EndCapture",  "ModuleLoad", "ProfilerStart", "ProfilerStop"};
    return startsWork(callName) ||
           std::ranges::any_of(kParts, [&](const char* part) { return contains(callName, part); });
}

PartWriter::PartWriter(const Path& directory) : m_directory(directory), m_process(getpid()) {
    for (;; ++m_number) {
        const Path path = directory / fmt::format("part-{}.json", m_number);
        m_file = Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666));
        if (m_file.get() >= 0) break;
        if (errno != EEXIST) throw Error("{}: cannot write: {}", path.string(), systemError());
    }
    if (const std::string socket = environment(part::kSocketVariable); !socket.empty()) {
        m_file = connectTo(socket); // The empty part still holds this process's number.
        m_isSocket = true;
        if (m_file.get() < 0) throw Error("its watch has ended");
    }
    m_writer.text = "[\n";
    m_writer.nameProcess(m_process, program_invocation_short_name, "CPU");
}

void PartWriter::add(const Cupti& cupti, const CUpti_Activity& record, AwaitedEvents& awaited) {
    if (record.kind == CUPTI_ACTIVITY_KIND_RUNTIME || record.kind == CUPTI_ACTIVITY_KIND_DRIVER)
        addCall(cupti, reinterpret_cast<const CUpti_ActivityAPI&>(record), awaited);
    else if (record.kind == CUPTI_ACTIVITY_KIND_MARKER)
        addMarker(reinterpret_cast<const CUpti_ActivityMarker2&>(record));
    else if (record.kind == CUPTI_ACTIVITY_KIND_MEMORY2)
        addAllocation(reinterpret_cast<const CUpti_ActivityMemory3&>(record));
    else if (const auto work = readDeviceRecord(record))
        addDeviceWork(*work);
}

int PartWriter::numberOf(std::uint32_t ordinal) {
    const auto [entry, isNew] = m_numbers.try_emplace(ordinal);
    if (isNew) {
        const int device = static_cast<int>(ordinal);
        entry->second = gpuNumberIn(m_directory, Driver().uuidOf(device),
                                    visibleNumberOf(device, environment("CUDA_VISIBLE_DEVICES")));
    }
    return entry->second;
}

ChromeTraceWriter::Row PartWriter::streamRow(const DeviceRecord& record) {
    constexpr std::int64_t kLargestPid = 1 << 22;
    const int number = numberOf(record.device);
    // Each process numbers its own streams, so each gets its own rows for a device.
    const ChromeTraceWriter::Row row{(number + 1) * kLargestPid + m_process, record.stream};
    if (m_describedDevices.insert(record.device).second) {
        m_writer.nameProcess(row.process, fmt::format("{} {}", program_invocation_short_name, m_process),
                             fmt::format("GPU {}", number));
        const Json device = describeDevice(record.device, number);
        addStatus(fmt::format(R"("device":{},"name":{},"properties":{})", number, dumpJson(device["name"]),
                              dumpJson(device)));
    }
    if (m_streams.emplace(record.device, record.stream).second)
        m_writer.nameThread(row, fmt::format("stream {}", record.stream));
    return row;
}

void PartWriter::addDeviceWork(const DeviceRecord& record) {
    const Activity& work = record.activity;
    if (work.onDevice.beginNs == 0 || work.onDevice.lengthNs() < 0) {
        ++m_unfinished;
        return;
    }
    if (isInPause(work.onDevice.beginNs)) return;
    const ChromeTraceWriter::Row row = streamRow(record);
    const TimeRange range{work.onDevice.beginNs - m_originNs, work.onDevice.endNs - m_originNs};
    std::string arguments = fmt::format(R"("device":{},"stream":{},"correlation":{})", numberOf(record.device),
                                        record.stream, correlationOf(record.correlation));
    if (record.graph != 0) arguments += fmt::format(R"(,"graph id":{})", record.graph);
    if (record.graph != 0 && m_stacks != nullptr) arguments += stackArgument(m_stacks->ofNode(record.node));
    if (work.role == Role::Kernel) {
        if (onKernel) onKernel(record);
        const auto [name, isNew] = m_demangled.try_emplace(work.name);
        if (isNew) name->second = demangled(work.name);
        m_writer.slice("kernel", name->second, row, range,
                       arguments + ChromeTraceWriter::geometryArguments(work.geometry));
    } else {
        m_writer.slice(work.role == Role::Memcpy ? "gpu_memcpy" : "gpu_memset", work.name, row, range,
                       arguments + fmt::format(R"(,"bytes":{})", work.bytes));
    }
    m_writer.flow(false, correlationOf(record.correlation), row, range.beginNs);
}

void PartWriter::addCall(const Cupti& cupti, const CUpti_ActivityAPI& call, AwaitedEvents& awaited) {
    const bool isRuntime = call.kind == CUPTI_ACTIVITY_KIND_RUNTIME;
    const char* versioned = "";
    cupti.callName(isRuntime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API, call.cbid, &versioned);
    const std::string_view name = split(versioned, '_').front(); // "cudaLaunchKernel_v7000".
    if (call.start == 0 || call.end < call.start || !isWorthRecording(name)) return;
    m_lastCallNs = std::max(m_lastCallNs, static_cast<std::int64_t>(call.start));
    const ChromeTraceWriter::Row row{m_process, call.threadId};
    const TimeRange range{static_cast<std::int64_t>(call.start) - m_originNs,
                          static_cast<std::int64_t>(call.end) - m_originNs};
    std::string arguments = fmt::format(R"("correlation":{})", correlationOf(call.correlationId));
    if (m_stacks != nullptr) arguments += stackArgument(m_stacks->ofCall(call.correlationId));
    if (call.returnValue == CUDA_ERROR_OUT_OF_MEMORY)
        arguments += part::kOutOfMemoryArgument; // The runtime has that code too.
    const bool waitsForEvent = name.ends_with("WaitEvent") || name.ends_with("EventSynchronize");
    if (const auto wait = waitsForEvent ? awaited.take(call.correlationId) : std::nullopt) {
        if (wait->stream) arguments += fmt::format(R"(,"stream":{})", *wait->stream);
        arguments += fmt::format(R"(,"wait_on_stream":{},"wait_on_cuda_event_record_corr_id":{})",
                                 wait->recording.stream, correlationOf(wait->recording.call));
    }
    if (isInPause(static_cast<std::int64_t>(call.start))) return;
    m_writer.slice(isRuntime ? "cuda_runtime" : "cuda_driver", name, row, range, arguments);
    if (startsWork(name)) m_writer.flow(true, correlationOf(call.correlationId), row, range.beginNs);
}

std::string PartWriter::stackArgument(FrameNumber stack) const {
    return stack != 0 ? fmt::format(R"(,"stack":{})", correlationOf(stack)) : "";
}

void PartWriter::addStacks() {
    if (m_stacks == nullptr) return;
    const auto idOf = [&](FrameNumber frame) { return frame != 0 ? correlationOf(frame) : 0; };
    for (const StackRecorder::Sample& sample : m_stacks->recorder().takeSamples())
        m_writer.timedRow(StackSample::kTable, {m_process, sample.thread},
                          {sample.beginNs - m_originNs, sample.endNs - m_originNs},
                          fmt::format(R"("stack":{},"state":"{}")", idOf(sample.stack), sample.state));
    std::string lines;
    for (const auto& [number, caller, place] : m_stacks->recorder().takeFrames())
        lines += dumpJson({idOf(number), idOf(caller), place.file, place.function, place.line}) + '\n';
    if (lines.empty()) return;
    const Path path = m_directory / fmt::format("{}{}.json", part::kFramesPrefix, m_number);
    if (m_framesFile.get() < 0)
        m_framesFile = Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (!m_framesFile.writeAll(lines)) throw Error("{}: cannot write: {}", path.string(), systemError());
}

void PartWriter::pauseAt(std::int64_t timeNs) {
    m_pausedNs = timeNs;
    m_resumedNs = INT64_MAX;
}

void PartWriter::resumeAt(std::int64_t timeNs) {
    m_resumedNs = timeNs;
    m_unmarkedNs = timeNs;
}

void PartWriter::markResuming() {
    if (const std::int64_t timeNs = m_unmarkedNs.exchange(0))
        m_writer.instant("user_annotation", part::kResumingEvent, {m_process, m_process}, timeNs - m_originNs, {});
}

void PartWriter::addPause(TimeRange pause) {
    m_writer.slice("overhead", "Kernelscope holds the program", {m_process, 0},
                   {pause.beginNs - m_originNs, pause.endNs - m_originNs});
}

void PartWriter::addPoll(const Polls::Call& poll) {
    m_writer.slice("cuda_driver", poll.name, {m_process, poll.thread},
                   {poll.range.beginNs - m_originNs, poll.range.endNs - m_originNs},
                   fmt::format(R"("correlation":{})", correlationOf(poll.correlation)));
}

void PartWriter::addMarker(const CUpti_ActivityMarker2& marker) {
    const std::int64_t timeNs = static_cast<std::int64_t>(marker.timestamp) - m_originNs;
    const char* name = marker.name != nullptr ? marker.name : "";
    const std::int64_t thread = marker.objectId.pt.threadId;
    if ((marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_INSTANTANEOUS) != 0)
        return m_writer.instant("user_annotation", name, {m_process, thread}, timeNs, {});
    Range& range = m_ranges[marker.id]; // Its two ends can come in either order, from different threads' buffers.
    if ((marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_START) != 0)
        range = {name, thread, timeNs, range.endNs};
    else
        range.endNs = timeNs;
    if (!range.beginNs || !range.endNs) return;
    m_writer.slice("user_annotation", range.name, {m_process, range.thread}, {*range.beginNs, *range.endNs});
    m_ranges.erase(marker.id);
}

void PartWriter::closeRanges(std::int64_t timeNs) {
    for (const auto& [id, range] : std::exchange(m_ranges, {})) {
        if (range.beginNs)
            m_writer.slice("user_annotation", range.name, {m_process, range.thread},
                           {*range.beginNs, std::max(*range.beginNs, timeNs - m_originNs)});
    }
}

void PartWriter::addAllocation(const CUpti_ActivityMemory3& memory) {
    if (memory.memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_DEVICE &&
        memory.memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_MANAGED)
        return;
    const bool frees = memory.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
    const std::int64_t bytes = (frees ? -1 : 1) * static_cast<std::int64_t>(memory.bytes);
    std::int64_t& total = m_allocatedBytes[memory.deviceId];
    total =
        std::max<std::int64_t>(0, total + bytes); // A delayed recording sees frees of what it did not see allocated.
    m_writer.instant("cpu_instant_event", "[memory]", {m_process, m_process},
                     static_cast<std::int64_t>(memory.timestamp) - m_originNs,
                     fmt::format(R"("Device Type":1,"Device Id":{},"Addr":{},"Bytes":{},"Total Allocated":{}{})",
                                 numberOf(memory.deviceId), std::uint64_t{memory.address}, bytes, total,
                                 m_stacks != nullptr ? stackArgument(m_stacks->ofCall(memory.correlationId)) : ""));
}

void PartWriter::addSamples(int device, const std::vector<std::string>& metrics, const SampleWindow& window,
                            std::size_t begin, std::size_t end) {
    const int id = numberOf(device);
    const auto add = [&](std::int64_t timeNs, const double* values) {
        std::string arguments;
        for (std::size_t i = 0; i < metrics.size(); ++i)
            fmt::format_to(std::back_inserter(arguments), R"({}"{}":{:.6g})", i > 0 ? "," : "", metrics[i],
                           values != nullptr && std::isfinite(values[i]) ? values[i] : -1);
        m_writer.sample(id, timeNs - m_originNs, arguments);
    };
    std::size_t holes = window.isLost ? 1 : 0;
    for (std::size_t i = begin; i < end; ++i) {
        add(window.beginsNs[i], &window.values[i * metrics.size()]);
        const bool isLast = i + 1 == window.beginsNs.size(),
                   isBeforeHole = !isLast && window.beginsNs[i + 1] > window.endsNs[i];
        if (isLast || isBeforeHole) add(window.endsNs[i], nullptr);
        holes += isBeforeHole ? 1 : 0;
    }
    addCounterStatus(device, fmt::format(R"("samples":{},"lost_samples":{})", end - begin, holes));
}

void PartWriter::addCounterStatus(int device, std::string_view arguments) {
    addStatus(fmt::format(R"("sampled_device":{},{})", numberOf(device), arguments));
}

void PartWriter::addStatus(std::string_view arguments) {
    m_writer.metadata(part::kStatusEvent, {m_process, 0}, arguments);
}

void PartWriter::flush() {
    if (m_unfinished > 0) addStatus(fmt::format(R"("unfinished":{})", std::exchange(m_unfinished, 0)));
    const bool written = m_isSocket ? sendAll(m_file, m_writer.text) : m_file.writeAll(m_writer.text);
    if (!written && m_isSocket) m_file.close(); // Or each later try would wait as long for a watch that is stopped.
    m_writer.text.clear();
    if (!written) throw Error("cannot write the trace: {}", systemError());
}

} // namespace ks
